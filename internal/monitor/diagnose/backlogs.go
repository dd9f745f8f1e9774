package diagnose

import "github.com/sluice/sluice/internal/finding"

// A backlog is the pauses that spread from a congested link. If that link has a fault, they are the fault's doing, and
// it touches the jobs that wait behind them.
type backlog struct {
	sender portID
	reach
}

func (p *pauses) noteBacklog(r root, t tree) {
	if t.links == nil {
		return
	}
	var spread Incident
	p.listAffected(&spread, nil, heldAmong(t.links)...)
	p.backlogs = append(p.backlogs, backlog{r.sender, spread.reach})
}

// widenByBacklogs must follow the recording of the round's suspicions.
func (r *round) widenByBacklogs() {
	for _, b := range r.backlogs {
		for _, s := range r.limitsOf(b.sender) {
			d := r.ledger.cases[caseID{subject: s}]
			if d != nil && d.incident != nil && d.incident.Severity != finding.Info {
				d.widen(b.reach)
			}
		}
	}
}

// limitsOf are the subjects whose faults leave a link too little capacity. A NIC's other planes take over from a bad one.
func (f *fabric) limitsOf(sender portID) (subjects []subject) {
	links := []portID{sender}
	if f.facesHost(sender) {
		links = f.planesOf(f.ports[sender].peer)
		subjects = append(subjects, subject{ofReceiver, links[0]})
	}
	for _, id := range links {
		subjects = append(subjects, subject{ofLinkRate, f.firstEnd(id)}, subject{ofLinkState, f.firstEnd(id)})
	}
	return subjects
}
