// Package jobs runs the ranks of jobs: it turns their programs into messages on NVLink and on the
// NICs' queue pairs. All that belongs to a server is in one unit.
package jobs

import (
	"sync"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/random"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
)

// Runner is all the jobs of a scenario, as one thread sees them.
type Runner struct {
	Jobs []*Job
	Tally

	network      Network
	courier      Courier    // nil unless the network is one
	flowWarmer   FlowWarmer // likewise
	courierReach units.Time
	shortcuts    Shortcuts // nil unless the engine takes them
	model        *model.Model

	servers []server
	ranks   []*rank  // by GPU; nil if it is idle
	nvlinks []nvlink // likewise; apart from the ranks, since all of them fit the cache
	// The two ends of each connection, which belong to different units.
	outbound []outbound
	inbound  []inbound
	// By flow, likewise.
	senders   []sender
	receivers []receiver

	hasStepDelays bool // some job has one
	lastChunk     nvlinkTime

	// Scratch, for the collective that is being launched.
	part   collective.Part
	inputs []need // what had come by each connection before
}

// Tally is one thread's running counts. Only their sums over all threads mean anything.
type Tally struct {
	Running     int // ranks that have not ended
	UnderWay    int // notices, and chunks that a courier has
	NVLinkBytes units.Bytes
}

// Job is a job as it runs.
type Job struct {
	*job.Job
	iterations      []passage
	runs            passages   // after the runs of collectives come the messages of a schedule
	repeats         int        // iterations at the end that were not simulated, and have nothing in runs
	period          units.Time // of those
	firstConnection connectionID
	entrants        sync.Mutex // of those passages

	kinds         []string // of communication
	charges       []charge // by row
	messageCharge charge

	shortcutNVLink units.Bytes
}

// connectionID numbers the connections of all jobs.
type connectionID uint32

func (j *Job) connection(id job.ConnectionID) connectionID {
	return j.firstConnection + connectionID(id)
}

// New readies the jobs of a model. Each thread needs a view of them from On.
func New(m *model.Model) *Runner {
	r := &Runner{model: m}
	servers := &m.Graph.Servers
	if len(m.Traffic.Jobs) == 0 {
		return r
	}
	r.servers = make([]server, servers.Count)
	r.ranks = make([]*rank, servers.Count*servers.GPUs)
	r.nvlinks = make([]nvlink, len(r.ranks))
	for gpu := range graph.GPU(len(r.nvlinks)) {
		r.nvlinks[gpu].server = servers.Of(gpu)
	}
	for i := range r.servers {
		r.servers[i].number = i
	}
	var connections connectionID
	for _, compiled := range m.Traffic.Jobs {
		r.Jobs = append(r.Jobs, &Job{
			Job:             compiled,
			runs:            newPassages(compiled.Runs*compiled.Iterations + compiled.Messages()),
			iterations:      make([]passage, compiled.Iterations),
			firstConnection: connections,
		})
		connections += connectionID(len(compiled.Connections))
	}
	r.outbound = make([]outbound, connections)
	r.inbound = make([]inbound, connections)
	r.senders = make([]sender, len(m.Traffic.Flows))
	r.receivers = make([]receiver, len(m.Traffic.Flows))
	for _, j := range r.Jobs {
		r.hasStepDelays = r.hasStepDelays || j.StepDelay > 0
		r.seat(j)
		r.openLedgers(j)
		for id := range j.Connections {
			r.open(j, job.ConnectionID(id))
		}
	}
	return r
}

func (r *Runner) seat(j *Job) {
	delays, slowdowns := j.Lateness()
	for number, gpu := range j.GPUs {
		r.ranks[gpu] = &rank{
			job:      j,
			number:   number,
			streams:  make([]*stream, j.StreamCount(number)),
			gpu:      gpu,
			server:   &r.servers[r.model.Graph.Servers.Of(gpu)],
			delay:    delays[number],
			slowdown: max(1, slowdowns[number]),
			random:   random.New(*r.model.Scenario.Seed, random.Computing, uint32(gpu)),
		}
	}
}

func (r *Runner) open(j *Job, own job.ConnectionID) {
	c := &j.Connections[own]
	id := j.connection(own)
	from := r.ranks[j.GPUs[c.From]]
	to := r.ranks[j.GPUs[c.To]]
	out := &r.outbound[id]
	in := &r.inbound[id]
	flows := pairs{traffic.FlowID(c.FirstFlow), uint16(c.QueuePairs), j.Splits()}
	*out = outbound{id: id, rank: from, gpu: from.gpu, far: c.Via, pairs: flows, chunks: c.Chunks}
	*in = inbound{rank: to, pairs: flows}
	out.crossesNVLink = c.Via != from.gpu || !c.CrossesFabric()
	receiving := receiver{connection: id, sendingServer: int32(from.server.number)}
	if c.IsMessage {
		out.cleared = c.Chunks
		in.expected = c.Chunks
	} else if c.CrossesFabric() {
		receiving.noticeDelay = r.model.NoticeDelay(c.Dst, c.Src)
	}
	for pair := range traffic.FlowID(c.QueuePairs) {
		flow := traffic.FlowID(c.FirstFlow) + pair
		r.senders[flow] = sender{connection: id, size: -1}
		r.receivers[flow] = receiving
	}
}

// On returns the view of one thread.
func (r *Runner) On(network Network) *Runner {
	view := *r
	view.network = network
	view.courier, _ = network.(Courier)
	if view.courier != nil {
		view.courierReach = CourierReach(r.model)
	}
	view.flowWarmer, _ = network.(FlowWarmer)
	return &view
}

// Begin schedules the start of every rank.
func (r *Runner) Begin() {
	for _, j := range r.Jobs {
		for _, gpu := range j.GPUs {
			r.Running++
			rank := r.ranks[gpu]
			if j.Schedule != nil {
				r.beginSchedule(rank, j.Start+rank.delay)
			} else {
				r.plan(rank.server, task{at: j.Start + rank.delay, kind: resume, subject: uint32(gpu)})
			}
		}
	}
}
