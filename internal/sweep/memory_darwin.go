package sweep

import (
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/units"
)

// FreeMemory is taken to be half of all, since macOS keeps no such figure.
func FreeMemory() units.Bytes {
	all, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 4 * units.GiB
	}
	return units.Bytes(all / 2)
}
