package trace

import (
	"fmt"

	"github.com/sluice/sluice/units"
)

// What keeps a digest small, and its plots readable.
const (
	mostShown = 6   // flows, and again priorities of ports
	mostSteps = 500 // of a curve, which is about one for each pixel
	// Throughput is a difference, which needs many packets in each step.
	mostThroughputSteps = 120
	// longestAckGap is twice that of a flow whose packets keep arriving.
	longestAckGap = 200 * units.Microsecond
)

// Digest is the first few flows and ports of a trace, thinned to a bounded size. The zero value is empty.
type Digest struct {
	Flows []*FlowCurves
	Ports []*PortCurves
	// More is set if the trace had other flows or ports.
	More bool
}

// FlowCurves is the course of a flow.
type FlowCurves struct {
	ID                int64
	Src, Dst          string
	Rate, Window, RTT Curve
	// Acked has no points between two ACKs of a moving flow, since a rate is right only from one ACK to another.
	Acked Curve

	acked   units.Bytes
	ackedAt units.Time
}

// PortCurves is the course of one priority of a port. Paused and Pausing are 0 or 1.
type PortCurves struct {
	Name                          string
	Queued, Held, Paused, Pausing Curve

	of PortPoint // without its time and values
}

// AddFlow takes points in order of time.
func (d *Digest) AddFlow(p FlowPoint) {
	c := d.flow(&p)
	if c == nil {
		return
	}
	c.Rate.add(p.At, int64(p.Rate), mostSteps)
	c.Window.add(p.At, int64(p.Window), mostSteps)
	if c.Acked.Steps == nil || p.Acked != c.acked || p.At-c.ackedAt > longestAckGap {
		c.Acked.add(p.At, int64(p.Acked), mostThroughputSteps)
	}
	if p.Acked != c.acked {
		c.acked = p.Acked
		c.ackedAt = p.At
	}
	if p.RTT > 0 {
		c.RTT.add(p.At, int64(p.RTT/units.Nanosecond), mostSteps)
	}
}

func (d *Digest) flow(p *FlowPoint) *FlowCurves {
	for _, c := range d.Flows {
		if c.ID == p.ID {
			return c
		}
	}
	if len(d.Flows) == mostShown {
		d.More = true
		return nil
	}
	d.Flows = append(d.Flows, &FlowCurves{ID: p.ID, Src: p.Src, Dst: p.Dst})
	return d.Flows[len(d.Flows)-1]
}

// AddPort takes points in order of time. A priority gets its curves once it has something to show.
func (d *Digest) AddPort(p PortPoint) {
	c := d.port(&p)
	if c == nil {
		return
	}
	oneIf := map[bool]int64{true: 1}
	c.Queued.add(p.At, int64(p.Queued), mostSteps)
	c.Held.add(p.At, int64(p.Held), mostSteps)
	c.Paused.add(p.At, oneIf[p.Paused], mostSteps)
	c.Pausing.add(p.At, oneIf[p.Pausing], mostSteps)
}

func (d *Digest) port(p *PortPoint) *PortCurves {
	of := PortPoint{Device: p.Device, Port: p.Port, Priority: p.Priority}
	for _, c := range d.Ports {
		if c.of == of {
			return c
		}
	}
	if p.PortState == (PortState{}) {
		return nil
	}
	if len(d.Ports) == mostShown {
		d.More = true
		return nil
	}
	name := fmt.Sprintf("%s:%d to %s, priority %d", p.Device, p.Port, p.Peer, p.Priority)
	d.Ports = append(d.Ports, &PortCurves{Name: name, of: of})
	return d.Ports[len(d.Ports)-1]
}

// Curve is a value over time. Points that are close together merge into a step, which keeps their extremes.
type Curve struct {
	Steps []Step
	width units.Time // points merge if they are in the same span of this length
}

// Step is the points from From to To. The last one's value holds until the next step.
type Step struct {
	From, To          units.Time
	Least, Most, Last int64
}

func (c *Curve) add(at units.Time, value int64, most int) {
	c.width = max(c.width, 1)
	c.append(Step{at, at, value, value, value})
	for len(c.Steps) > most {
		c.width *= 2
		steps := c.Steps
		c.Steps = c.Steps[:0]
		for _, step := range steps {
			c.append(step)
		}
	}
}

func (c *Curve) append(step Step) {
	if len(c.Steps) == 0 || c.Steps[len(c.Steps)-1].From/c.width != step.From/c.width {
		c.Steps = append(c.Steps, step)
		return
	}
	last := &c.Steps[len(c.Steps)-1]
	*last = Step{last.From, step.To, min(last.Least, step.Least), max(last.Most, step.Most), step.Last}
}
