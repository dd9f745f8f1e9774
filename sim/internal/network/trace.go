package network

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/trace"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/sim/internal/engine"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

// tracer follows some flows and ports. At an interval it reads them between windows. To see every change, it looks
// at a device after each of that device's events. The devices know nothing of it, so without it they pay nothing.
type tracer struct {
	request *trace.Trace
	next    units.Time // of the next point at the interval, or Never
	flows   []*tracedFlow
	lanes   []*tracedLane
	byNode  []tracedDevice
}

// tracedDevice is touched only by the thread that runs the device.
type tracedDevice struct {
	flows []*tracedFlow
	lanes []*tracedLane
}

type tracedFlow struct {
	id      traffic.FlowID
	last    trace.FlowPoint
	wasOpen bool
	// isSampled says that it is looked at only between windows, and so may count what has arrived since its last ACK.
	isSampled bool
	points    []trace.FlowPoint // that have yet to be handed over
}

type tracedLane struct {
	port   graph.PortID
	lane   wire.Lane
	last   trace.PortPoint
	points []trace.PortPoint
}

// Trace has Run hand over the points of some flows, and of all lanes of some ports.
func (n *Network) Trace(request *trace.Trace, flows []traffic.FlowID, ports []graph.PortID) {
	n.tracer = &tracer{request: request, next: units.Never, byNode: make([]tracedDevice, len(n.Model.Graph.Nodes))}
	n.traceFlows(flows)
	n.tracePorts(ports)
	if request.Every > 0 {
		n.tracer.next = n.Begin + request.Every
	} else {
		n.traceEvents()
	}
	n.tracer.lookAtAll(&n.View, n.Begin, true)
}

func (n *Network) traceFlows(flows []traffic.FlowID) {
	m := n.Model
	t := n.tracer
	rtts := map[traffic.FlowID]*units.Time{}
	for _, id := range flows {
		spec := &m.Traffic.Flows[id]
		isRead := m.Traffic.Style(id).Verb.Fetches() // whose sender never learns what has arrived
		f := &tracedFlow{id: id, isSampled: t.request.Every > 0 && !isRead, last: trace.FlowPoint{
			ID: m.Traffic.ID(id), Src: m.Graph.Nodes[spec.Src].Name, Dst: m.Graph.Nodes[spec.Dst].Name,
		}}
		rtts[id] = new(units.Time)
		t.flows = append(t.flows, f)
		t.byNode[spec.Src].flows = append(t.byNode[spec.Src].flows, f)
	}
	for _, view := range n.views {
		view.Hosts.Trace(rtts)
	}
}

func (n *Network) tracePorts(ports []graph.PortID) {
	g := n.Model.Graph
	t := n.tracer
	for _, id := range ports {
		port := &g.Ports[id]
		for lane, priority := range n.Model.Priorities {
			l := &tracedLane{port: id, lane: wire.Lane(lane), last: trace.PortPoint{
				Device: g.Nodes[port.Node].Name, Peer: g.Nodes[port.PeerNode].Name,
				Port: g.PortNumber(id), Priority: priority,
			}}
			t.lanes = append(t.lanes, l)
			t.byNode[port.Node].lanes = append(t.byNode[port.Node].lanes, l)
		}
	}
}

// traceEvents leaves out the events of jobs, which are not at ports. What they post shows when a port wakes for it.
func (n *Network) traceEvents() {
	for i, worker := range n.scheduler.Workers() {
		view := &n.views[i]
		for kind := range engine.Kind(engine.Kinds) {
			handler := worker.HandlerOf(kind)
			if handler == nil || !wire.IsAtPort(kind) {
				continue
			}
			worker.Handle(kind, engine.HandlerFunc(func(e *engine.Event) {
				device := &n.tracer.byNode[view.Wire.Ports[e.Target.Port()].Node]
				now := e.Time // the handler may change its event
				handler.Handle(e)
				device.look(view, now, false)
			}))
		}
	}
}

func (t *tracer) lookAtAll(view *View, now units.Time, evenIfUnchanged bool) {
	all := tracedDevice{t.flows, t.lanes}
	all.look(view, now, evenIfUnchanged)
}

func (d *tracedDevice) look(view *View, now units.Time, evenIfUnchanged bool) {
	for _, f := range d.flows {
		f.look(view, now, evenIfUnchanged)
	}
	for _, l := range d.lanes {
		l.look(view, now, evenIfUnchanged)
	}
}

func (f *tracedFlow) look(view *View, now units.Time, evenIfUnchanged bool) {
	state, isOpen := view.Hosts.TracedState(f.id)
	if isOpen && f.isSampled {
		state.Acked = max(state.Acked, f.last.Acked, view.Hosts.Delivered(f.id, now))
	}
	hasEnded := f.wasOpen && !isOpen
	f.wasOpen = isOpen
	switch {
	case hasEnded:
		state = f.last.FlowState
		state.Acked = max(state.Acked, view.Hosts.Delivered(f.id, now))
	case !isOpen || state == f.last.FlowState && !evenIfUnchanged:
		return
	}
	if len(f.points) > 0 && f.last.At == now { // an instant has one point, which is its last state
		f.points = f.points[:len(f.points)-1]
	}
	f.last.At = now
	f.last.FlowState = state
	f.points = append(f.points, f.last)
}

func (l *tracedLane) look(view *View, now units.Time, evenIfUnchanged bool) {
	w := view.Wire
	state := trace.PortState{Paused: w.Ports[l.port].Paused.Has(l.lane), Pausing: w.Pausing(l.port).Has(l.lane)}
	if !w.IsHostPort(l.port) {
		occupancy := view.Switches.Occupancy(l.port, l.lane)
		state.Queued = occupancy.Queued
		state.Held = occupancy.Held
	}
	if state == l.last.PortState && !evenIfUnchanged {
		return
	}
	if len(l.points) > 0 && l.last.At == now {
		l.points = l.points[:len(l.points)-1]
	}
	l.last.At = now
	l.last.PortState = state
	l.last.Sent = w.Volumes[w.Index(l.port, l.lane)].TxBytes
	l.points = append(l.points, l.last)
}

// nextTrace is when the run must stop for a point.
func (n *Network) nextTrace() units.Time {
	if n.tracer == nil {
		return units.Never
	}
	return n.tracer.next
}

// traceFaults sees what a fault has changed, which it does between events.
func (n *Network) traceFaults() {
	if n.tracer != nil && n.tracer.request.Every == 0 {
		n.tracer.lookAtAll(&n.View, n.Now, false)
	}
}

// reportTrace takes a point if one is due, and hands over those from before a time.
func (n *Network) reportTrace(before units.Time) {
	t := n.tracer
	if t == nil {
		return
	}
	if n.Now == t.next {
		t.lookAtAll(&n.View, n.Now, true)
		t.next += t.request.Every
		if n.Drained() {
			t.next = units.Never
		}
	}
	var flows []*[]trace.FlowPoint
	for _, f := range t.flows {
		flows = append(flows, &f.points)
	}
	handOver(flows, before, func(p *trace.FlowPoint) units.Time { return p.At }, t.request.OnFlow)
	var lanes []*[]trace.PortPoint
	for _, l := range t.lanes {
		lanes = append(lanes, &l.points)
	}
	handOver(lanes, before, func(p *trace.PortPoint) units.Time { return p.At }, t.request.OnPort)
}

// handOver merges the points of some lists that are from before a time, and takes them out.
func handOver[Point any](lists []*[]Point, before units.Time, timeOf func(*Point) units.Time, each func(Point)) {
	var due []Point
	for _, list := range lists {
		count := len(*list)
		for count > 0 && timeOf(&(*list)[count-1]) >= before {
			count--
		}
		due = append(due, (*list)[:count]...)
		*list = slices.Delete(*list, 0, count)
	}
	if each == nil {
		return
	}
	slices.SortStableFunc(due, func(a, b Point) int { return cmp.Compare(timeOf(&a), timeOf(&b)) })
	for _, point := range due {
		each(point)
	}
}
