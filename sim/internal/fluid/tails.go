package fluid

// What is on a link or waits for it is lost when the link fails, even if the routes change at once. A later packet of
// the flow shows the gap. But none follows the end of its last message, or the ACK of that, and then it times out.

// tailRisk is how many times a flow can expect that of a failure.
type tailRisk struct {
	flow     *flow
	expected float64
}

// tailRisks is for links that have just failed, while the flows still have their old paths.
func (n *Network) tailRisks(active []*flow) (risks []tailRisk) {
	for _, f := range active {
		if f.isUET || n.timeoutOf(f) < 4*n.marginAt(n.now) {
			continue
		}
		if expected := n.tailsInQueues(f) + n.tailsOnWires(f); expected > 0 {
			risks = append(risks, tailRisk{f, expected})
		}
	}
	return risks
}

func (n *Network) tailsInQueues(f *flow) (expected float64) {
	if len(f.messages) > 0 && f.posted-f.sent >= f.rate.Over(f.wait) {
		return 0
	}
	for _, l := range f.path.legs {
		if q := &n.queues[l.queue]; n.faults.isDown(q.ports[0]) && q.levelAt(n.now) > q.frame {
			expected++
		}
	}
	return expected
}

// tailsOnWires takes the message to be as likely at any point of its course, since times are not known to a link's delay.
func (n *Network) tailsOnWires(f *flow) (expected float64) {
	if len(f.messages) == 0 || len(f.messages) > int(f.members) {
		return 0
	}
	size := f.framing.volume(f.messages[0].size)
	for _, legs := range [...][]leg{f.path.legs, f.path.back} {
		for _, l := range legs {
			q := &n.queues[l.queue]
			if port := q.ports[0]; n.faults.isDown(port) {
				onWire := n.model.Graph.Ports[port].Delay + q.frame.At(q.capacity)
				expected += float64(float64(l.share) * float64(f.rate.Over(onWire)/size))
			}
		}
	}
	return expected
}

// noteLostTails leaves out the flows whose new paths are cut too, since their outages are followed.
func (n *Network) noteLostTails(risks []tailRisk) {
	var expected float64
	for _, risk := range risks {
		if risk.flow.outage != nil {
			continue
		}
		expected += risk.expected
		if expected > unlikely {
			n.noteTrouble(Recovery, n.FirstPort(risk.flow.id))
			return
		}
	}
}
