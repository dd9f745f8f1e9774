// Package explain reads the record of a run, and says in words what went wrong: the findings, and why a flow or a
// job is not done.
package explain

import (
	"sync"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/ib"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/sim/internal/record"
)

// Explainer explains one run.
type Explainer struct {
	*record.Run

	timeShares record.TimeShares
	anyDrops   bool
	anyNotDone bool
	receptions map[graph.PortID]*record.Reception

	// These take long to work out, and few runs need them.
	criticalLinks map[*job.Job][]CriticalLink
	subnetTables  func() ib.Tables // as they were at the end
	among         []uint16         // scratch
}

// New does not change the run, and nor does anything that the Explainer does.
func New(run *record.Run) *Explainer {
	e := &Explainer{Run: run, timeShares: run.TimeShares(), receptions: map[graph.PortID]*record.Reception{}}
	e.criticalLinks = map[*job.Job][]CriticalLink{}
	e.subnetTables = sync.OnceValue(func() ib.Tables { return run.Model.TablesAt(run.End) })
	for _, lane := range run.Lanes {
		e.anyDrops = e.anyDrops || lane.Drops != nil
	}
	for i := range run.Flows {
		e.anyNotDone = e.anyNotDone || run.Flows[i].State != record.Done
	}
	for i := range run.Receptions {
		e.receptions[run.Receptions[i].Port] = &run.Receptions[i]
	}
	return e
}

func (e *Explainer) peer(id graph.PortID) graph.PortID { return e.Model.Graph.Ports[id].Peer }

func (e *Explainer) hasCredits() bool { return e.Model.Subnet != nil }
