//go:build !linux && !darwin

package sweep

import "github.com/sluice/sluice/units"

// FreeMemory is a guess.
func FreeMemory() units.Bytes { return 4 * units.GiB }
