package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/web/plot"
)

// Port is a port's name, and the device at its other end.
type Port struct{ Name, Peer string }

func readPeakQueues(dir string) (map[Port]int64, error) {
	path := filepath.Join(dir, portsFile)
	if isAbsent(path) {
		return nil, nil
	}
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parsePeakQueues(file)
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// ReadPlots reads those of a folder's page: of a run, a comparison, a sweep or a search.
func ReadPlots(dir string) (plots []plot.Plot, found bool, err error) {
	path := filepath.Join(dir, plot.File)
	if isAbsent(path) {
		return nil, false, nil
	}
	file, err := textfile.Read(path)
	if err != nil {
		return nil, false, err
	}
	plots, err = plot.Parse(file)
	return plots, true, err
}

// parsePeakQueues takes the deepest of each port's priorities.
func parsePeakQueues(file textfile.File) (map[Port]int64, error) {
	peaks := map[Port]int64{}
	err := eachRecord(file, []string{"device", "port", "peer", "peak_queued_bytes"}, func(r *record) error {
		if peak := r.whole("peak_queued_bytes"); peak > 0 {
			port := Port{fmt.Sprint(r.text("device"), ":", r.whole("port")), r.text("peer")}
			peaks[port] = max(peaks[port], peak)
		}
		return r.err
	})
	return peaks, err
}
