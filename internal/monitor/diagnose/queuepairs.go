package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

// failuresLinger keeps the incident open for an alert to see it. A queue pair dies only once, and its job stays dead.
const failuresLinger = 120 * telemetry.Second

// failedAt is the new requests that failed for a reason of their own. A job that ends flushes those that it has left.
func (e *Engine) failedAt(id portID) float64 {
	return max(0, e.tallyOf(id, telemetry.FailedRequests).unjudged-e.tallyOf(id, telemetry.FlushedRequests).unjudged)
}

// diedAt is the queue pairs that have newly run out of retries. Older drivers do not count those, and then it is the
// requests that failed soon after timeouts.
func (e *Engine) diedAt(id portID) float64 {
	p := &e.ports[id]
	if p.knows(telemetry.WholePort, telemetry.RetriesExceeded) {
		return e.tallyOf(id, telemetry.RetriesExceeded).unjudged
	}
	timeouts := e.tallyOf(id, telemetry.Timeouts)
	if timeouts.count > 0 && p.counted.from-timeouts.seen.to <= retriesLast {
		return e.failedAt(id)
	}
	return 0
}

// findDeadQueuePairs tells of them even if their cause is known, since a job has died of it.
func (r *round) findDeadQueuePairs() {
	var dead, failed []portID
	for _, id := range r.portsWithNew(telemetry.RetriesExceeded, telemetry.FailedRequests) {
		if r.diedAt(id) > 0 {
			dead = append(dead, id)
		} else if r.failedAt(id) > 0 {
			failed = append(failed, id)
		}
	}
	fix := "See whether its peers are alive, and have receives posted. If so, packets are lost on the way. " +
		findTheLoss
	countAt := r.diedAt
	// What explains retransmissions explains this too. It kills them host after host, and that is one incident.
	if dead != nil && r.areResendsExplained() {
		fix = "Another incident here is the likely cause. Mend that, and start the job again."
		countAt = func(id portID) float64 { return max(r.diedAt(id), r.tallyOf(id, telemetry.RetriesExceeded).count) }
		for id, t := range r.events {
			if id.counter == telemetry.RetriesExceeded && t.unjudged == 0 && r.now-t.seen.to <= failuresLinger {
				dead = append(dead, id.port)
			}
		}
		slices.Sort(dead)
	}
	r.blameFailures(DeadQueuePairs, dead, countAt, "queue pair",
		"ran out of retries. NCCL reports that as status 12, or 13 if the peer was not ready, and the job dies.", fix)
	r.blameFailures(FailedRequests, failed, r.failedAt, "RDMA request",
		"failed, with no sign that retries ran out. A request that fails ends its queue pair.",
		"Look for the completion's status in the program's log. A remote access error or an invalid request is the "+
			"program's own.")
}

func (r *round) blameFailures(kind Kind, ports []portID, countAt func(portID) float64, thing, what, fix string) {
	if ports == nil {
		return
	}
	slices.SortStableFunc(ports, func(a, b portID) int { return cmp.Compare(countAt(b), countAt(a)) })
	var total float64
	for _, id := range ports {
		total += countAt(id)
	}
	nics := r.portName(ports[0])
	if len(ports) > 1 {
		nics += " and " + wording.Counted(len(ports)-1, "other port")
	}
	r.suspect(suspicion{
		subject: subject{ofQueuePairs, noPort}, where: r.ownersOf(ports),
		kind: kind, seen: r.ports[ports[0]].counted, linger: failuresLinger, weight: total,
		tell: func(i *Incident) {
			i.Message = fmt.Sprintf("%s on %s %s", wording.Counted(int(total), thing), nics, what)
			i.Fix = fix
			r.listVictims(i, ports, func(id portID) string {
				counter := telemetry.FailedRequests
				if kind == DeadQueuePairs && r.ports[id].knows(telemetry.WholePort, telemetry.RetriesExceeded) {
					counter = telemetry.RetriesExceeded
				}
				return fmt.Sprintf("%s: %s failed%s", r.portName(id), wording.Counted(int(countAt(id)), thing),
					r.ownName(id, telemetry.WholePort, counter))
			})
			if timeouts := r.tallyOf(ports[0], telemetry.Timeouts); timeouts.count > 0 {
				i.Evidence = slices.Insert(i.Evidence, 1,
					fmt.Sprintf("%s: %s in %s", i.Where, wording.Counted(int(timeouts.count), "timeout"),
						duration(timeouts.seen.to-timeouts.since)))
			}
			i.Culprit = r.owner(ports[0]).name
		},
	})
}
