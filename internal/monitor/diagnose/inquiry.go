package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
)

// Verdict is whether the network is to blame.
type Verdict string

// The verdicts.
const (
	Fault     Verdict = "fault"
	NoFault   Verdict = "no-fault"
	NoVerdict Verdict = "none" // too little was seen
)

// Inquiry is how a job or a host has fared.
type Inquiry struct {
	Of    string `json:"of"` // job or host
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	User  string `json:"user,omitempty"`
	Nodes string `json:"nodes"` // a Slurm list
	// Jobs are those on a host.
	Jobs    []string `json:"jobs,omitempty"`
	Verdict Verdict  `json:"verdict"`
	// Suspects has the likeliest first, and ordinary congestion last.
	Suspects []Suspect `json:"suspects"`
	Seen     []string  `json:"seen"`
	NotSeen  []string  `json:"not_seen"`
}

// Suspect is an incident that touches a job or a host.
type Suspect struct {
	Incident int              `json:"incident"`
	Kind     Kind             `json:"kind"`
	Severity finding.Severity `json:"severity"`
	Where    string           `json:"where"`
	How      string           `json:"how"`
	IsOver   bool             `json:"over"`

	nearness nearness
}

// nearness is how surely an incident that touches a job is what slows it.
type nearness int

const (
	atOwnHost nearness = iota
	atHeldHost
	onPaths
)

// ErrNoJob begins the error for a job that is not known.
var ErrNoJob = errors.New("there is no job")

// AboutJob is as of the last call of Diagnose. It fails for a job that is not known.
func (e *Engine) AboutJob(id string) (*Inquiry, error) {
	parts := e.partsOf(id)
	if parts == nil {
		return e.aboutPastJob(id)
	}
	j := joined(id, parts)
	q := &Inquiry{Of: "job", ID: j.ID, Name: j.Name, User: j.User, Nodes: nodelist.Compress(j.Nodes)}
	q.Suspects = e.suspectsFor(j.hosts, func(d *candidate) bool {
		return slices.ContainsFunc(parts, func(part *job) bool { return slices.Contains(d.jobs, part.ID) })
	})
	isJudged := e.describeHosts(q, j.hosts)
	e.describeSpared(q, parts)
	if i := e.faultOffRails(parts); i != nil {
		isJudged = false
		q.NotSeen = append(q.NotSeen, fmt.Sprintf("The %s at %s is out of its way only if it keeps to its rails, "+
			"which an all-to-all without PXN does not.", i.Code, i.Where))
	}
	if j.unknown != nil {
		isJudged = false
		q.NotSeen = append(q.NotSeen, fmt.Sprintf("No host of the cabling or the counters is called %s.",
			wording.FirstFew(j.unknown, 4)))
	}
	if !j.RanIn(e.began, e.now) && e.began < e.now {
		isJudged = false
		q.Seen = []string{}
		q.NotSeen = []string{"It was not running while the counters were read."}
	}
	e.judge(q, isJudged)
	return q, nil
}

// NarrowToJob leaves only the suspects of the job that was asked about, in their order. Counters that could not be used
// then leave that job without a verdict of innocence.
func (r *Report) NarrowToJob() {
	if r.Job == nil {
		return
	}
	suspects := make([]Incident, len(r.Job.Suspects))
	for at, s := range r.Job.Suspects {
		suspects[at] = r.Incidents[slices.IndexFunc(r.Incidents, func(i Incident) bool { return i.ID == s.Incident })]
	}
	r.Incidents = suspects
	if len(r.Coverage.Unwaived()) > 0 {
		r.Job.Withhold("Some of what was given could not be used.")
	}
}

// Withhold takes back a verdict of innocence, for a reason that the engine does not know of.
func (q *Inquiry) Withhold(why string) {
	q.NotSeen = append(q.NotSeen, why)
	if q.Verdict == NoFault {
		q.Verdict = NoVerdict
	}
}

// aboutPastJob is for one that the scheduler has forgotten.
func (e *Engine) aboutPastJob(id string) (*Inquiry, error) {
	q := &Inquiry{Of: "job", ID: id, Seen: []string{}, NotSeen: []string{"It is no longer in the list of jobs."}}
	q.Suspects = e.suspectsFor(nil, func(d *candidate) bool { return slices.Contains(d.jobs, id) })
	if len(q.Suspects) > 0 {
		e.judge(q, false)
		return q, nil
	}
	var ids []string
	for i := range e.roster.jobs {
		ids = append(ids, e.roster.jobs[i].ID)
	}
	if ids == nil {
		return nil, fmt.Errorf("%w %q, and no other is known; say who runs where with --jobs or --slurm", ErrNoJob, problem.Clip(id))
	}
	return nil, fmt.Errorf("%w %q with nodes; there are %s", ErrNoJob, problem.Clip(id), wording.FirstFew(ids, 8))
}

// AboutHost takes a host or a server. It returns nil if there is none of that name.
func (e *Engine) AboutHost(name string) *Inquiry {
	hosts := e.hostsNamed(name)
	if hosts == nil {
		return nil
	}
	q := &Inquiry{Of: "host", ID: name, Nodes: e.nodeName(hosts[0])}
	near := slices.Clone(hosts)
	for _, host := range hosts {
		for _, j := range e.roster.on[host] {
			if j.RanIn(e.now, e.now) && !slices.Contains(q.Jobs, j.ID) {
				q.Jobs = append(q.Jobs, j.ID)
			}
		}
		for _, id := range e.devices[host].ports {
			near = append(near, e.across(id))
		}
	}
	q.Suspects = e.suspectsFor(hosts, func(d *candidate) bool {
		return slices.ContainsFunc(near, func(id deviceID) bool { return id != noDevice && d.touched.has(id) })
	})
	e.judge(q, e.describeHosts(q, hosts))
	return q
}

// PortsOfJob lists the ports of a job's hosts. It returns nil if there is no such job.
func (e *Engine) PortsOfJob(id string) (ports []graph.PortID) {
	for _, j := range e.partsOf(id) {
		for _, host := range j.hosts {
			for _, own := range e.devices[host].ports {
				ports = append(ports, graph.PortID(own))
			}
		}
	}
	return ports
}

// HostsOf lists all that an incident has affected since it began, by name. It returns nil if there is no such incident.
func (e *Engine) HostsOf(incident int) []string {
	for _, d := range e.ledger.ranked() {
		if d.incident.ID != incident {
			continue
		}
		names := []string{}
		for _, host := range e.hostsIn(slices.Collect(d.touched.all())) {
			names = append(names, e.devices[host].name)
		}
		slices.SortFunc(names, site.CompareNames)
		return names
	}
	return nil
}

// suspectsFor has the faults before ordinary congestion, and of those the nearest first.
func (e *Engine) suspectsFor(hosts []deviceID, touches func(*candidate) bool) []Suspect {
	suspects := []Suspect{}
	for _, d := range e.ledger.ranked() {
		if !touches(d) {
			continue
		}
		i := d.incident
		s := Suspect{
			Incident: i.ID, Kind: i.Kind, Severity: i.Severity, Where: i.Where, IsOver: i.End != nil,
			nearness: onPaths, How: "on links that its traffic may cross",
		}
		isOwn := func(host deviceID) bool { return slices.Contains(hosts, host) }
		switch {
		case i.Kind.isFailure() && len(suspects) > 0:
			s.How = "what the job died of"
		case slices.ContainsFunc(e.hostsNamed(i.Culprit), isOwn):
			s.nearness = atOwnHost
			s.How = "at its own server " + i.Culprit
		case slices.ContainsFunc(hosts, d.touched.has):
			s.nearness = atHeldHost
			s.How = "elsewhere, and felt at its servers"
		}
		suspects = append(suspects, s)
	}
	isMild := func(s Suspect) bool { return s.Severity == finding.Info }
	slices.SortStableFunc(suspects, func(a, b Suspect) int {
		return cmp.Or(compareBools(isMild(a), isMild(b)), compareBools(a.IsOver && !isMild(a), b.IsOver && !isMild(b)),
			cmp.Compare(a.nearness, b.nearness))
	})
	return suspects
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func (e *Engine) judge(q *Inquiry, isJudged bool) {
	isFault := func(s Suspect) bool { return s.Severity != finding.Info }
	switch {
	case slices.ContainsFunc(q.Suspects, isFault):
		q.Verdict = Fault
	case isJudged:
		q.Verdict = NoFault
	default:
		q.Verdict = NoVerdict
	}
}

// describeHosts says what was seen of some hosts' links and of their switches, and reports whether that is enough to
// call the network innocent.
func (e *Engine) describeHosts(q *Inquiry, hosts []deviceID) (isEnough bool) {
	q.Seen = []string{}
	q.NotSeen = []string{}
	var unseen, pausing []deviceID
	var loads []float64
	var lag share
	switches := map[deviceID]bool{}
	for _, host := range hosts {
		isSeen := len(e.devices[host].ports) > 0
		for _, id := range e.devices[host].ports {
			if e.across(id) != noDevice {
				switches[e.across(id)] = true
			}
			if !e.isLinkCounted(id) {
				isSeen = isSeen && e.ports[id].peer == noPort && !e.isSilent(host)
				continue
			}
			u, _ := e.usageOf(id)
			loads = append(loads, float64(u.peakLoad))
			lag = max(lag, u.lag())
			if u.everForgone > 0 {
				pausing = append(pausing, host)
			}
			if u.stalledAt != 0 && e.now-u.stalledAt <= flappingGap {
				lag = 1
			}
		}
		if !isSeen {
			unseen = append(unseen, host)
		}
	}
	if loads != nil {
		q.Seen = append(q.Seen, loadWords(loads), lagWords(lag))
	}
	if loads != nil && slices.Max(loads) < float64(standstill) {
		q.Seen = append(q.Seen, "Its links have carried next to nothing since they were first read.")
	}
	if unseen != nil {
		q.NotSeen = append(q.NotSeen, fmt.Sprintf("Neither end of a link of %s gives its bytes, pauses and errors.", e.some(unseen)))
	}
	pausing = slices.Compact(pausing)
	mayBeSlow := len(pausing) == 1 && len(hosts) > 2 && e.hasMarksToward(pausing[0])
	if mayBeSlow {
		q.NotSeen = append(q.NotSeen, fmt.Sprintf("Only %s has paused its link, and packets for it were marked. Congestion "+
			"control then slows its senders, which hides whether that NIC is a little slow. Measure it with ib_write_bw.", e.some(pausing)))
	}
	return e.describeSwitches(q, slices.Sorted(maps.Keys(switches))) && unseen == nil && loads != nil && !mayBeSlow
}

func (e *Engine) hasMarksToward(host deviceID) bool {
	return slices.ContainsFunc(e.devices[host].ports, func(id portID) bool {
		u, _ := e.usageOf(id)
		return u.marks > 0
	})
}

func loadWords(peaks []float64) string {
	least := percent(share(slices.Min(peaks)))
	most := percent(share(slices.Max(peaks)))
	switch {
	case len(peaks) == 1:
		return fmt.Sprintf("At its busiest, its link ran at %s of its rate.", most)
	case least != most:
		most = least + " to " + most
	}
	return fmt.Sprintf("At their busiest, its %s ran at %s of their rate.", wording.Counted(len(peaks), "link"), most)
}

func lagWords(most share) string {
	if most < standstill {
		return "No NIC held its link back."
	}
	return fmt.Sprintf("At worst, a NIC held its link back for %s of the time that it had traffic to take.", percent(most))
}

// isLinkCounted reports whether either end gives what the rules need.
func (e *Engine) isLinkCounted(id portID) bool {
	var has telemetry.Set
	for _, end := range e.ends(id) {
		if p := &e.ports[end]; e.isFresh(p.counted) {
			own, _ := p.counters()
			has |= own
		}
	}
	return has&telemetry.SetOf(telemetry.TxBytes, telemetry.RxBytes) != 0 && has&telemetry.With(telemetry.Pause) != 0 &&
		has&telemetry.SetOf(telemetry.CRCErrors, telemetry.SymbolErrors) != 0
}

func (e *Engine) describeSwitches(q *Inquiry, switches []deviceID) (isEnough bool) {
	if switches == nil {
		q.NotSeen = append(q.NotSeen, "No cabling says which switches it uses.")
		return false
	}
	var silent []deviceID
	for _, id := range switches {
		if e.isSilent(id) {
			silent = append(silent, id)
		}
	}
	if silent == nil {
		q.Seen = append(q.Seen, fmt.Sprintf("Counters came from every switch that it is cabled to: %s.", e.some(switches)))
	} else {
		q.NotSeen = append(q.NotSeen, fmt.Sprintf("No recent counters from %s, so drops there cannot be seen.", e.some(silent)))
	}
	return silent == nil
}
