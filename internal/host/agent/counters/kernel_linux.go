package counters

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/device/hoststat"
)

// kernel asks by ioctl and netlink. Nothing here needs a privilege, or changes anything.
type kernel struct{}

func isSysfs(root string) bool {
	var info unix.Statfs_t
	return unix.Statfs(root, &info) == nil && info.Type == unix.SYSFS_MAGIC
}

// readStart takes three system calls, where package os takes eight.
func readStart(path string, into []byte) (int, error) {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(file)
	return unix.Read(file, into)
}

// request is struct ifreq.
type request struct {
	name [unix.IFNAMSIZ]byte
	data unsafe.Pointer
	_    [16]byte
}

func call(code uintptr, ifreq unsafe.Pointer) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), code, uintptr(ifreq)); errno != 0 {
		return errno
	}
	return nil
}

func (kernel) address(name string) string {
	// The address is written where a request has its pointer, so this is a request without one.
	var r struct {
		name    [unix.IFNAMSIZ]byte
		family  uint16
		address [6]byte
		_       [16]byte
	}
	copy(r.name[:len(r.name)-1], name)
	if call(unix.SIOCGIFHWADDR, unsafe.Pointer(&r)) != nil {
		return ""
	}
	return net.HardwareAddr(r.address[:]).String()
}

func (kernel) addresses(name string, into hoststat.Counts) error {
	link, err := net.InterfaceByName(name)
	if err != nil {
		return err
	}
	all, err := link.Addrs()
	for _, address := range all {
		if prefix, ok := address.(*net.IPNet); ok && !prefix.IP.IsLinkLocalUnicast() {
			into[hoststat.AddressPrefix+prefix.IP.String()] = 1
		}
	}
	return err
}

// ethtool puts some words at the start of the buffer, and has the kernel fill it in.
//
// github.com/safchain/ethtool (v0.7.0) cannot take its place. It passes stack addresses as integers, so a goroutine
// whose stack grows gets no statistics and no error; and it does not notice a list that changes between the reading of
// its names and that of its values. Both would show as false counters.
func ethtool(name string, buffer []byte, words ...uint32) error {
	for i, word := range words {
		binary.NativeEndian.PutUint32(buffer[4*i:], word)
	}
	r := request{data: unsafe.Pointer(&buffer[0])}
	copy(r.name[:len(r.name)-1], name)
	return call(unix.SIOCETHTOOL, unsafe.Pointer(&r))
}

func wordOf(buffer []byte, index int) uint32 { return binary.NativeEndian.Uint32(buffer[4*index:]) }

func (kernel) pause(name string, into hoststat.Counts) error {
	answer := make([]byte, 16) // command, autonegotiation, rx, tx
	err := ethtool(name, answer, unix.ETHTOOL_GPAUSEPARAM)
	if err == nil {
		into[hoststat.PausePrefix+"rx"] = uint64(wordOf(answer, 2))
		into[hoststat.PausePrefix+"tx"] = uint64(wordOf(answer, 3))
	}
	return err
}

const statisticsSet = 1

func (kernel) countStatistics(name string) (int, error) {
	info := make([]byte, 20) // command, nothing, a mask of 64 bits, the length of each set in it
	binary.NativeEndian.PutUint64(info[8:], 1<<statisticsSet)
	err := ethtool(name, info, unix.ETHTOOL_GSSET_INFO)
	return int(wordOf(info, 4)), err
}

func (kernel) eachName(name string, count int, take func(int, []byte)) error {
	return eachItem(name, count, 32, func(i int, item []byte) {
		statistic, _, _ := bytes.Cut(item, []byte{0})
		take(i, statistic)
	}, unix.ETHTOOL_GSTRINGS, statisticsSet)
}

func (kernel) eachValue(name string, count int, take func(int, uint64)) error {
	return eachItem(name, count, 8, func(i int, item []byte) { take(i, binary.NativeEndian.Uint64(item)) },
		unix.ETHTOOL_GSTATS)
}

var errChanged = errors.New("the list of statistics changed while it was read")

// eachItem reads a list that follows some words and its own length.
func eachItem(name string, count, size int, take func(int, []byte), words ...uint32) error {
	// Older kernels write as many as there are by now, whatever room there is. A page that cannot be written
	// stops them.
	page := os.Getpagesize()
	header := 4*len(words) + 4
	room := (header + count*size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, room+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Munmap(memory) }() // which fails only for memory that is not mapped
	if err := unix.Mprotect(memory[room:], unix.PROT_NONE); err != nil {
		return err
	}
	if err := ethtool(name, memory, append(words, uint32(count))...); err != nil {
		return err
	} else if int(wordOf(memory, len(words))) != count {
		return errChanged
	}
	for i := range count {
		take(i, memory[header+i*size:][:size])
	}
	return nil
}
