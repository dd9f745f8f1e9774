// Package diagnose names the causes of trouble in a fabric, from counters, probes and cabling alone.
// docs/watch/diagnose.md has the method.
//
// Give an Engine each snapshot as it comes, in any order of devices, and call Diagnose as often as is wanted.
// It owns no clock, and is not safe for use by two goroutines at once.
package diagnose

import (
	"math"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/format/nccl"
)

// Options say how the snapshots come.
type Options struct {
	// Once says that there are just two of each device, so nothing can be asked to persist.
	Once bool
}

// Engine keeps each port's last counters, and a bounded list of incidents.
type Engine struct {
	*fabric
	options          Options
	now              telemetry.Instant
	isLast           bool
	lossless, marked prioritySet
	pauseFrames      [telemetry.WholePort + 1]float64 // that all ports have gained, by priority
	firings          map[laneID]firings
	events           map[event]*tally
	slowLinks        []slowLink
	areRatesJudged   bool   // slowLinks is up to date
	paths            *paths // made when probes are first lost
	// Until then, probes of a priority may be lost to a storm or a deadlock, or merely be late.
	excusedUntil [telemetry.WholePort + 1]telemetry.Instant
	ledger       ledger
	roster       roster
	costs        costs
	logs         *nccl.Warnings    // nil unless some were given
	began        telemetry.Instant // of the earliest snapshot; never, before there is one
}

// Report is what is known at some moment.
type Report struct {
	// Incidents has the gravest first, and among errors or warnings those that go on. Failed queue pairs follow their cause.
	Incidents []Incident
	Coverage  Coverage
	// Changes has all those of configuration, if the report is of two readings.
	Changes []Change
	// Job is how the one that was asked about has fared, if any was.
	Job *Inquiry
}

// New starts with nothing seen. Devices and ports that the cabling lacks are taken on as they appear.
func New(cabling *telemetry.Cabling, options Options) *Engine {
	lossless := prioritySet(cabling.Lossless)
	if cabling.IsInfiniBand() {
		lossless = 1 << telemetry.WholePort
	}
	return &Engine{
		fabric: newFabric(cabling), options: options, lossless: lossless, began: math.MaxInt64,
		firings: map[laneID]firings{}, events: map[event]*tally{}, ledger: ledger{cases: map[caseID]*candidate{}},
	}
}

// Diagnose looks at each device's latest interval. A cause is looked for before its symptoms, which it then hides.
func (e *Engine) Diagnose(now telemetry.Instant) Report {
	e.now = now
	r := &round{Engine: e}
	r.findDeadSwitches()
	r.findDownLinks()
	r.findBounces()
	r.findCorruption()
	r.findMarginalLinks()
	r.findSlowLinks()
	r.findWrongPriorities()
	for priority := range telemetry.WholePort + 1 {
		if (e.lossless | e.marked).has(priority) {
			p := r.pausesIn(priority)
			p.findReceivers()
			p.findStalledNICs()
			p.findDeadlocks()
			p.findUnseenSources()
			p.findWatchdogs()
			p.findCongestion()
			p.findDrops()
		}
	}
	r.findNICDrops()
	r.findSlowNICs()
	r.findSilentPaths()
	r.findCutOffHosts()
	r.findLoggedFaults()
	r.findDeadQueuePairs()
	r.findRetransmissions()
	e.reviseJobsOnRails()
	e.record(r.suspicions)
	r.widenByBacklogs()
	e.settleEvents()
	coverage := e.coverage()
	r.noteOddErrors(&coverage)
	return Report{Incidents: e.incidents(), Coverage: coverage}
}

// Conclude is Diagnose for the last time. A link that stands still then cannot be asked to do so again.
func (e *Engine) Conclude(now telemetry.Instant) Report {
	e.isLast = true
	return e.Diagnose(now)
}

// A round gathers the suspicions of one call of Diagnose.
type round struct {
	*Engine
	suspicions   []suspicion
	backlogs     []backlog
	down         []portID // one end of each link between switches
	deadSwitches deviceSet
	oddErrors    []string // the ports with too few to go by
	medianLag    *share   // worked out on demand
	hasUsualLag  bool     // enough NICs went into it
	storms       []Kind   // those of the storms and deadlocks that were traced to their source
}

func (r *round) suspect(s suspicion) { r.suspicions = append(r.suspicions, s) }

type prioritySet uint16

func (s prioritySet) has(p telemetry.Priority) bool { return s&(1<<p) != 0 }
