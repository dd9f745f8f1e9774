package nccl

import (
	"cmp"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/textfile"
)

// Warnings is what the logs of a job say of trouble with RDMA. Its zero value is empty.
type Warnings struct {
	List []Warning
	// Hosts has all that printed a line of NCCL, and Addresses the host of each address that one said was its own.
	Hosts     map[string]bool
	Addresses map[netip.Addr]string
	Files     int // with any line of NCCL
}

// Warning is one line. Old releases and some plugins leave out all but the kind and the status.
type Warning struct {
	Kind   WarningKind
	Status int // of the completion, or the errno of the connection
	File   string
	Line   int
	At     time.Time // by the host's clock, in no zone; zero if the line has no time
	Host   string
	Device string // such as mlx5_0
	// Peer is the address of the other end's socket, which is usually on the management network.
	Peer, LocalGID, RemoteGID netip.Addr
}

// WarningKind is what went wrong.
type WarningKind int

// The kinds.
const (
	FailedCompletion WarningKind = iota
	FailedConnection             // in ibv_modify_qp
	PortError
	PortActive
	DeviceError // the NIC itself has failed
)

// The statuses of a completion that tell of the network, or of nothing, as libibverbs numbers them.
const (
	Flushed         = 5
	RetriesExceeded = 12
)

// MostWarnings is far more than one failure of the largest job prints. Later ones are not kept.
const MostWarnings = 1 << 20

// These follow the formats in NCCL's src/debug.cc, src/misc/ibvwrap.cc and src/transport/net_ib.
var (
	speaker = regexp.MustCompile(
		`(?:\[(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)[.\d]*\] +)?([A-Za-z0-9][\w.-]*):\w+(?::\d+)? +\[-?\d+\] +(?:\S+ +){0,3}NCCL +(?:WARN|INFO)`)
	completion = regexp.MustCompile(
		`Got completion (?:from peer +([^\s<]+)<\d+> +)?with (?:error +|status=(?:\w+\()?)(\d{1,3})\b`)
	modifyQP  = regexp.MustCompile(`Call to ibv_modify_qp failed with (?:(\d{1,3}) |error (.*))`)
	portEvent = regexp.MustCompile(
		`(?:([\w.-]+):\d+ +)?(?:Got (?:non-fatal )?)?async (?:error |fatal )?event ?: (port error|port active|local catastrophic error)`)
	deviceName   = regexp.MustCompile(`\b(?:hca|on dev) +([\w.-]+)`)
	localGID     = regexp.MustCompile(`(?:localGid|local GID) +([\da-fA-F:.]*:[\da-fA-F:.]*)`)
	remoteGID    = regexp.MustCompile(`(?:remoteGids?|remote GID) *([\da-fA-F:.]*:[\da-fA-F:.]*)`)
	socketInLine = regexp.MustCompile(`(?:Bootstrap ?: Using|OOB) +[^\s:]+:([^\s<]+)<\d+>`)
)

var portEvents = map[string]WarningKind{"port error": PortError, "port active": PortActive, "local catastrophic error": DeviceError}

// errnos are those of a connection that old releases print only in words.
var errnos = map[string]int{"Connection timed out": 110, "Network is unreachable": 101, "No such device": 19}

// IsLog reports whether a file has lines that NCCL printed.
func IsLog(file textfile.File) bool {
	isIn := func(words string) bool { return strings.Contains(file.Session, words) }
	return isIn("NCCL WARN ") || isIn("NCCL INFO ") || isIn("Got completion ")
}

// Read adds those of a log. It passes over all other lines, since a job prints its own among NCCL's.
func (w *Warnings) Read(file textfile.File) error {
	if w.Hosts == nil {
		w.Hosts = map[string]bool{}
		w.Addresses = map[netip.Addr]string{}
	}
	number := 0
	isOfNCCL := false
	unfinished := "" // a warning that was wrapped when it was pasted
	for piece, err := range file.Pieces() {
		if err != nil {
			return err
		}
		for line := range strings.Lines(piece.Session) {
			number++
			if !strings.Contains(line, "NCCL ") && !strings.Contains(line, "Got completion") {
				if unfinished != "" {
					unfinished += " " + strings.TrimSpace(line)
					w.List[len(w.List)-1].takeEnds(unfinished)
				}
				unfinished = ""
				continue
			}
			isOfNCCL = isOfNCCL || IsLog(textfile.File{Session: line})
			unfinished = ""
			if w.take(line, file.Name, number) {
				unfinished = strings.TrimSpace(line)
			}
			if max(len(w.Hosts), len(w.Addresses)) > limit.Hosts {
				return file.Errorf(number, "the logs name more than %d hosts", limit.Hosts)
			}
		}
	}
	if isOfNCCL {
		w.Files++
	}
	return nil
}

// take reports whether the line is a warning that was kept.
func (w *Warnings) take(line, file string, number int) bool {
	warning := Warning{File: file, Line: number}
	isKept := warning.takeKind(line) && len(w.List) < MostWarnings
	hasSocket := strings.Contains(line, "Bootstrap") || strings.Contains(line, "OOB ")
	if !isKept && !hasSocket { // most lines, which the patterns would take long over
		return false
	}
	if match := speaker.FindStringSubmatch(line); match != nil {
		warning.At, _ = time.Parse(time.DateTime, strings.Replace(match[1], "T", " ", 1))
		warning.Host = strings.Clone(match[2])
		w.Hosts[warning.Host] = true
	}
	if address := addressIn(socketInLine, line); address.IsValid() && warning.Host != "" {
		w.Addresses[address] = warning.Host
	}
	if isKept {
		warning.takeEnds(line)
		w.List = append(w.List, warning)
	}
	return isKept
}

func (w *Warning) takeKind(line string) (isWarning bool) {
	switch {
	case strings.Contains(line, "Got completion"):
		match := completion.FindStringSubmatch(line)
		if match == nil {
			return false
		}
		w.Kind = FailedCompletion
		w.Peer = addressIn(completion, line)
		w.Status, _ = strconv.Atoi(match[2])
	case strings.Contains(line, "ibv_modify_qp"):
		match := modifyQP.FindStringSubmatch(line)
		if match == nil || strings.Contains(line, ", retrying ") {
			return false
		}
		w.Kind = FailedConnection
		w.Status, _ = strconv.Atoi(match[1])
		words, _, _ := strings.Cut(strings.Trim(match[2], " ."), " errno")
		w.Status = cmp.Or(w.Status, errnos[words])
	case strings.Contains(line, "async "):
		match := portEvent.FindStringSubmatch(line)
		if match == nil {
			return false
		}
		w.Kind = portEvents[match[2]]
		w.Device = strings.Clone(match[1])
	default:
		return false
	}
	return true
}

func (w *Warning) takeEnds(line string) {
	if match := deviceName.FindStringSubmatch(line); match != nil {
		w.Device = strings.Clone(match[1])
	}
	w.LocalGID = addressIn(localGID, line)
	w.RemoteGID = addressIn(remoteGID, line)
}

// addressIn is not valid if the pattern's first group has none. A GID that holds an IPv4 address is that address.
func addressIn(pattern *regexp.Regexp, line string) netip.Addr {
	match := pattern.FindStringSubmatch(line)
	if match == nil {
		return netip.Addr{}
	}
	address, _ := netip.ParseAddr(match[1])
	return address.Unmap().WithZone("")
}
