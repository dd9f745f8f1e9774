//go:build ibverbs && cgo

package verbs

import "C"

import (
	"os"

	"golang.org/x/sys/unix"
)

// A nicWatcher takes the events of one of the libraries' descriptors. It waits in Go's poller, so it holds no thread.
type nicWatcher struct {
	file  *os.File
	ended chan struct{}
}

// watchNIC calls take, which does not block and reports whether there was an event, whenever there may be one.
func watchNIC(descriptor C.int, take func() bool) (*nicWatcher, error) {
	if err := unix.SetNonblock(int(descriptor), true); err != nil {
		return nil, nicError("watching for events", err)
	}
	own, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nicError("watching for events", err)
	}
	w := &nicWatcher{file: os.NewFile(uintptr(own), "RDMA events"), ended: make(chan struct{})}
	raw, _ := w.file.SyscallConn() // only a nil file fails
	go func() {
		defer close(w.ended)
		for raw.Read(func(uintptr) bool { return take() }) == nil {
			continue
		}
	}()
	return w, nil
}

func (w *nicWatcher) stop() {
	w.file.Close()
	<-w.ended
}
