// Package telemetry is what devices say of themselves: counters and the results of probes. Collectors of real
// devices and the simulator both give it, and package diagnose reads nothing else.
package telemetry

import (
	"github.com/sluice/sluice/units"
)

// Instant is nanoseconds since 1970, or since the start of a simulation.
type Instant int64

// Second is one, as a difference of instants.
const Second Instant = 1e9

// InstantOf is a time of a simulation.
func InstantOf(t units.Time) Instant { return Instant(t / units.Nanosecond) }

// Seconds is a difference of instants as a number.
func (i Instant) Seconds() float64 { return float64(i) / float64(Second) }

// Snapshot is one reading of one device. One with only probes leaves the device's counters as they were.
type Snapshot struct {
	Device string
	IsHost bool
	// IsInfiniBand need not be set if the cabling says so.
	IsInfiniBand bool
	At           Instant
	// Refresh is how often the device brings its counters of ports and pauses up to date, and QueueRefresh and
	// PeakRefresh those of queues and groups, and PeakHeld. Zero means whenever they are read.
	Refresh, QueueRefresh, PeakRefresh Instant

	Lanes  []Lane
	Probes []Probe
	// ProbeTimeout is how long the host waits for a reply. Zero means a second.
	ProbeTimeout Instant
}

// Priority is from 0 to 7, or WholePort.
type Priority uint8

// WholePort has the counters that are not kept for each priority: errors, link state, 802.3x pauses, and all
// of InfiniBand's.
const WholePort Priority = 8

// Lane is the counters of one priority of a port. A counter that the device lacks, or that has saturated, is
// absent, which is not zero.
type Lane struct {
	Port     string
	Priority Priority
	// MayBeLossy says that a NIC has pause counters here whether or not PFC is on. Other NICs have them only if it is.
	MayBeLossy bool
	// SumsPauses says of a WholePort that its pause frames are those of PFC, in all priorities together.
	SumsPauses bool
	// Names is nil unless the source has the device's own. Many lanes share it, and nothing changes it.
	Names   *Names
	Present Set
	// AtCeiling are absent because they have saturated. Their values are those that they stopped at.
	AtCeiling Set
	Values    [MostCounters]uint64
}

// Names are what a vendor calls the counters, so that an operator can look them up.
type Names [MostCounters]string

// Set gives a counter a value.
func (l *Lane) Set(c Counter, value uint64) {
	l.Present |= 1 << c
	l.Values[c] = value
}

// Get reads a counter, unless it is absent.
func (l *Lane) Get(c Counter) (value uint64, present bool) { return l.Values[c], l.Present.Has(c) }

// Remove makes counters absent.
func (l *Lane) Remove(counters ...Counter) {
	for _, c := range counters {
		l.Present &^= 1 << c
		l.Values[c] = 0
	}
}

// Probe counts a host's probes of one target in one class, since its agent started.
type Probe struct {
	Target         string // a host, or a rack's switch for all its hosts together
	Priority       Priority
	Answered, Lost uint64
	RoundTripNs    uint64 // the sum over the answered
}
