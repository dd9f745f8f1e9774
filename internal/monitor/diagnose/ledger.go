package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
)

// A suspicion is what one interval suggests.
type suspicion struct {
	subject
	kind Kind
	// where has the devices, with the likeliest first, of a fault that the subject alone does not place.
	where []deviceID
	// isAmbiguous says that those are so far apart that a fault at any of them would look the same.
	isAmbiguous bool
	seen        interval
	weight      float64           // orders those of a kind
	isCertain   bool              // it need not be seen again
	isGuess     bool              // it must be seen once more than others of its kind
	patience    telemetry.Instant // it must last this long, for a slow counter to catch up
	linger      telemetry.Instant // it may go unseen this long, for the same reason
	tell        func(*Incident)   // called only once it is seen enough
}

// A subject is what stays the same when a slow receiver turns out to be a storm.
type subject struct {
	aspect aspect
	port   portID // a device's first stands for it
}

// A caseID tells apart the faults of one subject that are at different devices.
type caseID struct {
	subject
	serial int
}

type aspect uint8

const (
	ofReceiver aspect = iota
	ofSwitch
	ofUnseenSource // of pauses, at a switch or behind it
	ofWatchdog
	ofDrops
	ofLinkState
	ofLinkErrors
	ofTraffic
	ofLinkRate
	ofPriority
	ofSilence
	ofCrowd      // at a host
	ofQueuePairs // there is no port
	ofFabric     // the port is a priority, or noPort for all
	ofProbes     // there is no port
	ofLogs       // the port is a serial number
)

// A candidate has the sightings of a subject, and an incident once there are enough of some kind.
type candidate struct {
	caseID
	where     []deviceID // as in its suspicions
	sightings map[Kind]sightings
	seen      interval // from the first to the last
	linger    telemetry.Instant
	weight    float64
	incident  *Incident
	extent

	isAmbiguous bool // as in its suspicions
	hasStopped  bool // it was seen to, and has not merely gone unseen
}

// An extent is all that an incident has reached since it began.
type extent struct {
	touched, causing  deviceSet
	jobs, causingJobs []string
	sparedJobs        []string // they may cross it, and have lost nothing by it
	hasCutTraffic     bool
	edition           int // of the roster that the jobs are from; notNamed if the sets have grown since
}

const notNamed = -1

func (x *extent) widen(r reach) {
	isWider := x.touched.add(r.touched...)
	hasNewCause := x.causing.add(r.causing...)
	x.hasCutTraffic = x.hasCutTraffic || r.cutsTraffic
	if isWider || hasNewCause || x.jobs == nil {
		x.edition = notNamed
	}
}

type sightings struct {
	count       int
	first, last telemetry.Instant
}

type ledger struct {
	cases   map[caseID]*candidate
	closed  []*candidate // oldest first
	changes []Change
	opened  int // incidents
	placed  int // cases with a serial
}

const (
	// These bound the memory of a monitor that runs for months.
	mostOpen    = 1000
	mostClosed  = 200
	mostChanges = 1000

	// A change is shown with the incidents that begin within this time. It is noticed only at the next reading of the
	// configuration, so one that is noticed a little after the start counts too.
	changeBefore = 900 * telemetry.Second
	changeAfter  = 120 * telemetry.Second
)

// NoteChange tells of a change in a device's configuration.
func (e *Engine) NoteChange(c Change) {
	l := &e.ledger
	l.changes = append(l.changes, c)
	if len(l.changes) > mostChanges {
		l.changes = slices.Delete(l.changes, 0, 1)
	}
}

func (e *Engine) record(suspicions []suspicion) {
	l := &e.ledger
	slices.SortStableFunc(suspicions, func(a, b suspicion) int {
		return cmp.Or(cmp.Compare(a.kind.rank(), b.kind.rank()), cmp.Compare(b.weight, a.weight))
	})
	for _, s := range suspicions[:min(len(suspicions), mostOpen)] {
		d := l.candidateOf(&s)
		isSeenEnough := d.add(&s)
		// A slow receiver's pauses can fill the short interval that a run ends with.
		isOnlySlow := d.incident != nil && d.incident.Kind == SlowReceiver
		isLastChance := e.isLast && !s.isGuess && !isOnlySlow && (s.kind == Deadlock || s.kind == PauseStorm)
		if isSeenEnough || e.options.Once || isLastChance {
			e.open(d, &s)
		}
	}
	for _, d := range slices.SortedFunc(maps.Values(l.cases), bySubject) {
		if d.incident != nil {
			d.incident.Last = d.seen.to
			d.incident.Changes = e.changesBefore(d.incident)
		}
		isOverdue := e.now-d.seen.to > d.linger && !e.options.Once
		if isOverdue && (d.incident == nil || e.canSee(d.subject) || len(l.cases) > mostOpen) {
			l.close(d)
			if d.aspect == ofProbes && d.incident != nil {
				e.forgetLosses()
			}
		}
	}
}

func bySubject(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.aspect, b.aspect), cmp.Compare(a.port, b.port), cmp.Compare(a.serial, b.serial))
}

// add reports whether the suspicion's kind has now been seen enough.
func (d *candidate) add(s *suspicion) bool {
	past := d.sightings[s.kind]
	needed := natures[s.kind.rank()].sightings
	if past.count == 0 {
		past.first = s.seen.to
	}
	if past.count == 0 || s.seen.to-past.last > s.seen.length()/2 { // not the same interval again
		past.count++
		past.last = s.seen.to
	}
	d.sightings[s.kind] = past
	d.hasStopped = false
	d.seen.to = max(d.seen.to, s.seen.to)
	d.linger = missedPolls * s.seen.pace
	if d.incident == nil || s.kind.rank() <= d.incident.Kind.rank() { // the tail of a storm does not prolong it
		d.linger = max(d.linger, s.linger)
	}
	if s.isGuess {
		needed++
	}
	return s.isCertain || past.count >= needed && s.seen.to-past.first >= s.patience
}

func (e *Engine) open(d *candidate, s *suspicion) {
	if d.incident == nil {
		e.ledger.revive(d, s)
	}
	was := d.incident
	i := &Incident{Kind: s.kind, Start: d.seen.from, Evidence: []string{}, Hosts: []string{}}
	i.Code = s.kind.code(e.isOfInfiniBand(s.subject))
	i.Severity = natures[s.kind.rank()].severity
	s.tell(i)
	if was != nil && i.Severity != was.Severity && was.Severity == finding.Info {
		d.extent = extent{} // what ordinary congestion reached before says nothing of the fault
	}
	if was == nil || i.Severity != finding.Info || was.Severity == finding.Info {
		d.widen(i.reach)
	}
	i.reach = reach{}
	if was != nil && !d.isBetterToldBy(s) {
		return
	}
	if was != nil {
		i.ID = was.ID
	} else {
		e.ledger.opened++
		i.ID = e.ledger.opened
	}
	i.Drain = e.drainFor(i)
	d.incident = i
	d.weight = s.weight
	d.where = s.where
	d.isAmbiguous = s.isAmbiguous
}

// isBetterToldBy reports whether a suspicion is graver, or more exact, than that which the incident's words are from.
func (d *candidate) isBetterToldBy(s *suspicion) bool {
	switch {
	case s.kind != d.incident.Kind:
		return s.kind.rank() < d.incident.Kind.rank()
	case d.aspect.hasSuspects() && len(s.where) != len(d.where):
		return len(s.where) < len(d.where)
	}
	return s.weight > d.weight
}

func (e *Engine) isOfInfiniBand(s subject) bool {
	if !s.aspect.isAtPort() {
		return e.cabling.IsInfiniBand()
	}
	return e.owner(s.port).isInfiniBand
}

// relapse is how many times as long as it took to close an incident may pass before the same again is a new one.
const relapse = 10

func (l *ledger) revive(d *candidate, s *suspicion) {
	i := slices.IndexFunc(l.closed, func(old *candidate) bool {
		return old.isRepeatedBy(s) && d.seen.from-old.seen.to <= relapse*old.linger
	})
	if i >= 0 {
		old := l.closed[i]
		d.incident = old.incident
		d.extent = old.extent
		d.weight = old.weight
		d.seen.from = old.seen.from
		l.closed = slices.Delete(l.closed, i, i+1)
		d.where = old.where
		d.isAmbiguous = old.isAmbiguous
		d.incident.End = nil
	}
}

// canSee is false while all who could tell that an incident is over are silent.
func (e *Engine) canSee(s subject) bool {
	if !s.aspect.isAtPort() {
		return slices.ContainsFunc(e.devices,
			func(d device) bool { return e.isFresh(d.counted) || e.isFresh(d.probed) })
	}
	return !e.isSilent(e.ports[s.port].device) || slices.ContainsFunc(e.owner(s.port).ports, func(id portID) bool {
		isWitness := id == s.port || s.aspect == ofSwitch || s.aspect == ofUnseenSource
		return isWitness && e.across(id) != noDevice && !e.isSilent(e.across(id))
	})
}

// close makes room by forgetting the oldest of the mildest.
func (l *ledger) close(d *candidate) {
	delete(l.cases, d.caseID)
	if d.incident == nil {
		return
	}
	d.incident.End = new(d.seen.to)
	d.sightings = nil
	l.closed = append(l.closed, d)
	if len(l.closed) > mostClosed {
		isMild := func(d *candidate) bool { return d.incident.Severity == finding.Info }
		oldest := max(0, slices.IndexFunc(l.closed, isMild))
		l.closed = slices.Delete(l.closed, oldest, oldest+1)
	}
}

// changesBefore takes all that lie between two readings, however far apart those are.
func (e *Engine) changesBefore(i *Incident) []Change {
	var own, others []Change
	for _, c := range slices.Backward(e.ledger.changes) {
		isNear := c.At >= i.Start-changeBefore && c.At <= i.Start+changeAfter
		if !isNear && !e.options.Once {
			continue
		}
		isOfCulprit := c.Device == i.Culprit || strings.HasPrefix(i.Culprit, c.Device+":")
		if isOfCulprit || slices.Contains(i.Suspects, c.Device) {
			own = append(own, c)
		} else {
			others = append(others, c)
		}
	}
	if all := slices.Concat(own, others); len(all) >= len(i.Changes) { // later changes may have pushed them out
		return all[:min(len(all), mostEvidence)]
	}
	return i.Changes
}
