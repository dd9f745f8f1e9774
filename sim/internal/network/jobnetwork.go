package network

import (
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/jobs"
	"github.com/sluice/sluice/sim/internal/nic"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// jobNetwork is the packet engine as one thread's jobs see it. A server's events are aimed at its first port.
type jobNetwork struct {
	*nic.Hosts
	wire     *wire.Wire
	runner   *jobs.Runner
	mailAt   []mailbox // by server
	serverAt []int32   // by port
}

// mailbox is where a server's events go.
type mailbox struct {
	unit engine.Unit
	port graph.PortID
}

// attachJobs returns one thread's view of the jobs, and has it hear of their events.
func attachJobs(runner *jobs.Runner, g *graph.Graph, w *wire.Wire, hosts *nic.Hosts) *jobs.Runner {
	n := &jobNetwork{Hosts: hosts, wire: w}
	n.runner = runner.On(n)
	if len(runner.Jobs) == 0 {
		return n.runner
	}
	n.serverAt = make([]int32, g.HostPorts())
	for server := range g.Servers.Count {
		nic := &g.Nodes[server*g.Servers.NICs]
		n.mailAt = append(n.mailAt, mailbox{w.Ports[nic.FirstPort].Unit, nic.FirstPort})
		if nic.FirstPort < nic.EndPort {
			n.serverAt[nic.FirstPort] = int32(server)
		}
	}
	hosts.Serve(n.runner)
	w.Handle(wire.JobNotice, engine.HandlerFunc(n.onNotice))
	w.Handle(wire.JobTimer, (*jobTimers)(n))
	return n.runner
}

func (n *jobNetwork) serverOf(e *engine.Event) int { return int(n.serverAt[e.Target.Port()]) }

func (n *jobNetwork) SetTimer(server int, at units.Time) {
	box := n.mailAt[server]
	n.wire.Signal(box.unit, at, engine.NewTarget(wire.JobTimer, box.port))
}

func (n *jobNetwork) SendNotice(server int, at units.Time, notice jobs.Notice) {
	box := n.mailAt[server]
	envelope := packet.Envelope(notice.Connection, notice.Chunks)
	n.wire.Post(box.unit, at, engine.NewTarget(wire.JobNotice, box.port), &envelope)
}

// jobTimers handles JobTimer.
type jobTimers jobNetwork

func (t *jobTimers) Handle(e *engine.Event) { t.runner.OnTimer((*jobNetwork)(t).serverOf(e), e.Time) }

func (n *jobNetwork) onNotice(e *engine.Event) {
	connection, chunks := e.Packet.Open()
	n.runner.OnNotice(n.serverOf(e), e.Time, jobs.Notice{Connection: connection, Chunks: chunks})
}
