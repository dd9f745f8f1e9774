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
	// envelope is the last that was sent. Most are alike, and to copy one that has just been written stalls the processor.
	envelope packet.Packet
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
	w.Handle(wire.JobCrossed, (*crossings)(n))
	w.Handle(wire.JobReached, engine.HandlerFunc(n.onReached))
	w.Handle(wire.JobTimer, engine.HandlerFunc(n.onTimer))
	return n.runner
}

func (n *jobNetwork) SetTimer(server int, at units.Time) {
	box := n.mailAt[server]
	n.wire.Signal(box.unit, at, engine.NewTarget(wire.JobTimer, box.port))
}

func (n *jobNetwork) SendNotice(server int, at units.Time, notice jobs.Notice) {
	n.send(wire.JobNotice, server, at, notice.Connection, notice.Chunks)
}

func (n *jobNetwork) SendReached(server int, at units.Time, connection uint32, size units.Bytes) {
	n.send(wire.JobReached, server, at, connection, int64(size))
}

func (n *jobNetwork) SendCrossed(server int, at units.Time, connection uint32, size units.Bytes) {
	n.send(wire.JobCrossed, server, at, connection, int64(size))
}

func (n *jobNetwork) send(kind engine.Kind, server int, at units.Time, connection uint32, value int64) {
	if _, last := n.envelope.Open(); value != last {
		n.envelope = packet.Envelope(0, value)
	}
	n.wire.Post(n.mailAt[server].unit, at, engine.NewTarget(kind, graph.PortID(connection)), &n.envelope)
}

// open undoes send.
func open(e *engine.Event) (connection uint32, value int64) {
	_, value = e.Packet.Open()
	return uint32(e.Target.Port()), value
}

func (n *jobNetwork) onTimer(e *engine.Event) {
	n.runner.OnTimer(int(n.serverAt[e.Target.Port()]), e.Time)
}

func (n *jobNetwork) onNotice(e *engine.Event) {
	connection, chunks := open(e)
	n.runner.OnNoticeInOrder(e.Time, jobs.Notice{Connection: connection, Chunks: chunks})
}

func (n *jobNetwork) onReached(e *engine.Event) {
	connection, size := open(e)
	n.runner.OnReached(e.Time, connection, units.Bytes(size))
}

// crossings handles JobCrossed.
type crossings jobNetwork

func (c *crossings) Handle(e *engine.Event) {
	connection, size := open(e)
	c.runner.OnCrossed(e.Time, connection, units.Bytes(size))
}
