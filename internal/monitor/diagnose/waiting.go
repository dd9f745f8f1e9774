package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

// A port sends whenever a packet waits for it. So the share of readings that find its queue in use cannot exceed its
// load, whatever the traffic and however far apart the readings are. If it does, the link is slower than its stated rate.

// waiting is how often packets were found waiting for a host's link. The sums fade with its load, so they hold equally
// much evidence of a link that is seldom used.
type waiting struct {
	readings float64
	found    float64 // the readings with a queue
	bytes    float64 // in those queues
	load     float64 // summed over the intervals: what found would be if a sound link always had a queue while it sent
	everLoad float64 // does not fade
	last     float64 // the bytes at the last reading
}

const (
	// rememberedLoad is enough for a link at half its rate to stand five standard deviations from a sound one.
	rememberedLoad = 30
	// provenSound is the load of one interval that clears a link.
	provenSound share = 0.75
)

// note takes an interval in which the link was never paused, and the queue at its end.
func (w *waiting) note(load share, queued float64) {
	if load > provenSound {
		*w = waiting{everLoad: w.everLoad, last: queued}
		return
	}
	left := 1 - float64(load)/rememberedLoad
	w.readings = float64(left*w.readings) + 1
	w.found = float64(left * w.found)
	w.bytes = float64(left * w.bytes)
	w.load = float64(left*w.load) + float64(load)
	w.everLoad += float64(load)
	isFresh := queued != w.last // or else the switch may not have looked again
	if queued > 0 && isFresh {
		w.found++
		w.bytes += queued
	}
	w.last = queued
}

// add takes a part of another, so that a NIC's planes give their mean.
func (w *waiting) add(other *waiting, part float64) {
	w.readings += float64(part * other.readings)
	w.found += float64(part * other.found)
	w.bytes += float64(part * other.bytes)
	w.load += float64(part * other.load)
	w.everLoad += float64(part * other.everLoad)
}

// isBeyondChance reports whether queues were found so much more often than expected that chance gives it once in so many
// tries. The longer a link is watched, the more tries chance has.
func (w *waiting) isBeyondChance(expected, tries float64) bool {
	const leastIdle = 0.2 // the normal curve is a poor guide for a link that is nearly always busy
	variance := float64(expected * max(leastIdle, 1-expected/w.readings))
	excess := w.found - expected
	return excess > 0 && excess*excess/(2*variance) >= math.Log(tries*max(1, w.everLoad/rememberedLoad))
}

// queueing sums up the NICs of a job, so that one can be compared with the rest.
type queueing struct {
	all waiting
	// These are sorted.
	marks, markedPolls, bytes []float64
}

func queueingOf(nics []busyNIC) (q queueing) {
	for i := range nics {
		n := &nics[i]
		q.all.add(&n.waiting, 1)
		q.marks = append(q.marks, n.marks)
		q.markedPolls = append(q.markedPolls, n.markedPolls)
		q.bytes = append(q.bytes, n.waiting.bytes)
	}
	slices.Sort(q.marks)
	slices.Sort(q.markedPolls)
	slices.Sort(q.bytes)
	return q
}

// runnerUp is the second highest of some sorted values. Of many it is a little further down, so that a few stragglers do
// not hide each other.
func runnerUp(sorted []float64) float64 {
	const oneIn = 20
	return sorted[len(sorted)-2-len(sorted)/oneIn]
}

// findLongWaits finds the NICs of a job for which packets wait more often than their traffic explains.
func (r *round) findLongWaits(j *job, nics []busyNIC) {
	if !slices.ContainsFunc(nics, func(n busyNIC) bool { return n.waiting.found > n.waiting.load }) {
		return
	}
	peers := queueingOf(nics)
	for _, n := range nics {
		if !peers.waitsTooOften(&n) {
			continue
		}
		w := &n.waiting
		r.blameStraggler(SlowNIC, n, true, fmt.Sprintf("Packets wait for it more often than a link at its rate would make them, "+
			"and far more than for the other NICs of job %s.", j.ID),
			fmt.Sprintf("%s: a queue at %s of the last %s with traffic, at %s of its rate", r.linkName(r.ports[n.port].peer),
				percent(share(w.found/w.readings)), wording.Counted(int(w.readings), "reading"), percent(share(w.load/w.readings))))
	}
}

// waitsTooOften asks for long odds, unless the switch's marks single out the same NIC.
func (q *queueing) waitsTooOften(n *busyNIC) bool {
	const (
		fewestFound = 4
		oftener     = 1.5 // than for the other NICs
		wellOver    = 1.3 // what its load explains
		farMore     = 3
		nearlyAlone = 30
		somePolls   = 6
		manyPolls   = 10
		shortOdds   = 20
		longOdds    = 30 // for each NIC that is compared
	)
	w := &n.waiting
	othersLoad := q.all.load - w.load
	if w.found < fewestFound || othersLoad <= 0 {
		return false
	}
	// A chip may count a packet as queued while it only passes through, and readings may fall in step with the job.
	usual := w.load * (q.all.found - w.found) / othersLoad
	expected := max(w.load, usual)
	switch {
	case w.found < oftener*usual || !w.isBeyondChance(expected, 1):
		return false
	case q.hasMostMarks(n, nearlyAlone, somePolls) && n.hasSlowBursts():
		return true
	case q.hasMostMarks(n, farMore, manyPolls) && w.found >= wellOver*expected:
		return n.hasSlowBursts() || w.isBeyondChance(expected, shortOdds)
	}
	return w.bytes >= farMore*runnerUp(q.bytes) && w.isBeyondChance(expected, longOdds*float64(len(q.bytes)))
}

// hasSlowBursts reports whether the intervals are short enough to show a NIC's bursts, and those with marks stayed well
// below its rate. In long intervals a sound link looks as idle as a slow one.
func (u *usage) hasSlowBursts() bool {
	const wellOverMean = 1.2
	return float64(u.markedLoad) >= wellOverMean*u.waiting.load/u.waiting.readings && u.markedLoad <= wellBelowFull
}

// hasMostMarks reports whether a NIC has some times the marks of the next, spread over some polls.
func (q *queueing) hasMostMarks(n *busyNIC, times, polls float64) bool {
	return n.marks >= max(fewestMarks, times*runnerUp(q.marks)) && n.markedPolls >= max(polls, runnerUp(q.markedPolls))
}

// showsQueues reports whether a switch's port gives the level of any of its queues.
func (p *port) showsQueues() bool {
	has, _ := p.counters()
	return has.Has(telemetry.QueuedBytes)
}
