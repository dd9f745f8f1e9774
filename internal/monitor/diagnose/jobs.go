package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

// A roster ties the scheduler's jobs to the fabric's devices.
type roster struct {
	jobs []job
	// on has the jobs of each host, and across those whose traffic leaves a switch upward. The second is filled on demand.
	on, across map[deviceID][]*job
	nodeNames  map[deviceID]string // what the scheduler calls each host's server
	// A roster is out of date when a device appears that the cabling lacks.
	devices int
	edition int // counts the rosters
}

type job struct {
	telemetry.Job
	hosts   []deviceID
	servers int
	unknown []string // nodes that are no host of the fabric
}

// SetJobs replaces the list of who runs where. An incident keeps the jobs that it has, though they leave the list.
func (e *Engine) SetJobs(jobs []telemetry.Job) {
	e.roster = roster{
		jobs:      make([]job, len(jobs)),
		on:        map[deviceID][]*job{},
		across:    map[deviceID][]*job{},
		nodeNames: map[deviceID]string{},
		devices:   len(e.devices),
		edition:   e.roster.edition + 1,
	}
	for i, given := range jobs {
		e.roster.jobs[i].Job = given
		e.place(&e.roster.jobs[i])
	}
}

func (e *Engine) place(j *job) {
	for _, node := range j.Nodes {
		hosts := e.hostsNamed(node)
		for _, host := range hosts {
			e.roster.nodeNames[host] = node
		}
		if hosts == nil {
			hosts = e.hostsMatching(node)
		}
		if hosts == nil {
			j.unknown = append(j.unknown, node)
		}
		j.hosts = append(j.hosts, hosts...)
	}
	slices.Sort(j.hosts)
	j.hosts = slices.Compact(j.hosts)
	servers := map[deviceID]bool{}
	for _, host := range j.hosts {
		servers[e.serverOf(host)] = true
		e.roster.on[host] = append(e.roster.on[host], j)
	}
	j.servers = len(servers)
}

func (e *Engine) placeJobsOnNewDevices() {
	if e.roster.edition == 0 || e.roster.devices == len(e.devices) {
		return
	}
	given := make([]telemetry.Job, len(e.roster.jobs))
	for i := range given {
		given[i] = e.roster.jobs[i].Job
	}
	e.SetJobs(given)
}

// jobsAt are those that a device of a reach stands for.
func (e *Engine) jobsAt(id deviceID) []*job {
	if e.devices[id].isHost || e.roster.jobs == nil {
		return e.roster.on[id]
	}
	jobs, isKnown := e.roster.across[id]
	if !isKnown {
		jobs = e.jobsAcross(id)
		e.roster.across[id] = jobs
	}
	return jobs
}

// jobsAcross finds the jobs with a server below a switch and another that is not. A job whose servers all have a NIC
// below it is taken to keep to its rails, as NCCL does, unless the uplinks are busy and no other job explains that.
func (e *Engine) jobsAcross(top deviceID) (crossing []*job) {
	type presence struct {
		job    *job
		server deviceID
	}
	var present []*job
	isCounted := map[presence]bool{}
	serversBelow := map[*job]int{}
	hostsBelow := map[*job]int{}
	for _, host := range e.below(top) {
		for _, j := range e.roster.on[host] {
			if hostsBelow[j] == 0 {
				present = append(present, j)
			}
			hostsBelow[j]++
			if at := (presence{j, e.serverOf(host)}); !isCounted[at] {
				isCounted[at] = true
				serversBelow[j]++
			}
		}
	}
	for _, j := range present {
		if serversBelow[j] < j.servers+len(j.unknown) {
			crossing = append(crossing, j)
		}
	}
	if crossing == nil && e.hasBusyUplink(top) {
		crossing = slices.DeleteFunc(present, func(j *job) bool { return j.servers < 2 })
	}
	return append(crossing, e.jobsInTransit(top)...)
}

func (e *Engine) hasBusyUplink(id deviceID) bool {
	return slices.ContainsFunc(e.devices[id].ports, func(own portID) bool {
		return e.joinsSwitches(own) && e.ports[own].exchange.busyAt != 0 && e.lowerEnds(own)[0] == id
	})
}

// jobsInTransit are those that may pass through a rack's switch, as in a ring, where such switches forward for each other.
func (e *Engine) jobsInTransit(id deviceID) (jobs []*job) {
	const rackTier = 2
	tiers := e.tiers()
	isFlat := tiers[id] == rackTier && slices.ContainsFunc(e.devices[id].ports, func(own portID) bool {
		return e.across(own) != noDevice && tiers[e.across(own)] == rackTier
	})
	if !isFlat {
		return nil
	}
	for i := range e.roster.jobs {
		j := &e.roster.jobs[i]
		switchOf := func(host deviceID) deviceID { return e.across(e.devices[host].ports[0]) }
		isElsewhere := func(host deviceID) bool { return e.isCabled(host) && switchOf(host) != switchOf(j.hosts[0]) }
		if j.servers > 1 && e.isCabled(j.hosts[0]) && slices.ContainsFunc(j.hosts, isElsewhere) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// hasJobOn reports whether a job runs on the host of a link.
func (e *Engine) hasJobOn(link portID) bool {
	return slices.ContainsFunc(e.ends(link), func(end portID) bool {
		return slices.ContainsFunc(e.roster.on[e.ports[end].device], func(j *job) bool { return j.RanIn(e.now, e.now) })
	})
}

// nameJobs brings an incident's jobs up to date with its reach and with the roster.
func (e *Engine) nameJobs(d *candidate) {
	if d.edition != e.roster.edition {
		d.edition = e.roster.edition
		d.jobs = e.withJobsIn(&d.touched, d.seen, d.jobs)
		d.causingJobs = e.withJobsIn(&d.causing, d.seen, d.causingJobs)
	}
	d.incident.Jobs = d.jobs
	d.incident.CausingJobs = d.causingJobs
}

// withJobsIn returns a new list, since reports that were given out share the old one.
func (e *Engine) withJobsIn(devices *deviceSet, seen interval, known []string) []string {
	ids := append([]string{}, known...)
	isListed := map[*job]bool{}
	for id := range devices.all() {
		for _, j := range e.jobsAt(id) {
			if !isListed[j] && e.ranIn(j, seen) {
				ids = append(ids, j.ID)
			}
			isListed[j] = true
		}
	}
	slices.SortFunc(ids, site.CompareNames)
	return slices.Compact(ids)
}

// ranIn holds of every job if the interval has no times, as that of a log may not.
func (*Engine) ranIn(j *job, seen interval) bool { return seen.to == 0 || j.RanIn(seen.from, seen.to) }

// noteUnplacedJobs says which of the scheduler's nodes are not in the fabric.
func (e *Engine) noteUnplacedJobs(c *Coverage) {
	var nodes []string
	for i := range e.roster.jobs {
		nodes = append(nodes, e.roster.jobs[i].unknown...)
	}
	slices.SortFunc(nodes, site.CompareNames)
	if nodes = slices.Compact(nodes); nodes != nil {
		c.Gaps = append(c.Gaps, fmt.Sprintf(
			"Jobs run on %s, which no host of the cabling or the counters is called, so no incident there names them.",
			wording.FirstFew(nodes, 4)))
	}
}
