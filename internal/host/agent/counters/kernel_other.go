//go:build !linux

package counters

import (
	"errors"
	"io"
	"os"

	"github.com/sluice/sluice/internal/device/hoststat"
)

// kernel has nothing: only a copied tree can be read here.
type kernel struct{}

func (kernel) address(string) string                          { return "" }
func (kernel) countStatistics(string) (int, error)            { return 0, errors.ErrUnsupported }
func (kernel) eachName(string, int, func(int, []byte)) error  { return errors.ErrUnsupported }
func (kernel) eachValue(string, int, func(int, uint64)) error { return errors.ErrUnsupported }
func (kernel) pause(string, hoststat.Counts) error            { return errors.ErrUnsupported }
func (kernel) fec(string, hoststat.Counts) error              { return errors.ErrUnsupported }
func (kernel) addresses(string, hoststat.Counts) error        { return errors.ErrUnsupported }
func (kernel) dcb(string, hoststat.Counts) error              { return errors.ErrUnsupported }

func isSysfs(string) bool { return false }

func readStart(path string, into []byte) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	length, err := file.Read(into)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return length, err
}
