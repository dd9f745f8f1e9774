// Package limit states how large an input may be. Larger ones are refused before anything is
// allocated for them.
package limit

import "github.com/sluice/sluice/units"

// The limits.
const (
	Hosts          = 1 << 18
	Switches       = 1 << 18
	Links          = 1 << 22
	Ports          = 1024    // on one device
	RouteEntries   = 1 << 29 // switches times racks
	Flows          = 100_000_000
	Probes         = 20_000_000
	Connections    = 20_000_000 // of a job's collectives
	JobSteps       = 10_000_000 // in an iteration, over all stages
	CollectiveRuns = 50_000_000 // in a job, over all groups and iterations
	SweepRuns      = 100_000
	FileSize       = 2 * units.GiB   // once unzipped
	TraceSize      = 64 * units.GiB  // of a file that is read a piece at a time
	PipeSize       = 256 * units.MiB // lower, since a pipe is stored before its size is known
	LineSize       = 4 * units.MiB   // in a format of lines, whose words take many times their length
	YAMLSize       = 64 * units.MiB
	YAMLParts      = 8_000_000 // lines, and entries and keys within them
	YAMLDepth      = 32
	YAMLAliased    = 1_000_000 // values reached through aliases
	SimulatedFor   = 24 * 3600 * units.Second
)
