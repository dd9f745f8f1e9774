package diagnose

import (
	"fmt"
	"slices"
	"strings"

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
	// onRails has the jobs in each switch that are taken not to use its uplinks, until the counters say otherwise.
	onRails map[deviceID][]*job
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
		onRails:   map[deviceID][]*job{},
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

// hasJobOn reports whether a job runs on the host of a link.
func (e *Engine) hasJobOn(link portID) bool {
	return slices.ContainsFunc(e.ends(link), func(end portID) bool {
		return slices.ContainsFunc(e.roster.on[e.ports[end].device], func(j *job) bool { return j.RanIn(e.now, e.now) })
	})
}

// nameJobs brings an incident's jobs up to date with its reach, with the roster, and while it goes on with the counters.
func (e *Engine) nameJobs(d *candidate) {
	isOpen := d.incident.End == nil
	mayChange := isOpen && (d.mayBeSpared() || d.sparedJobs != nil)
	if d.edition != e.roster.edition || mayChange {
		d.edition = e.roster.edition
		touched := e.jobsIn(&d.touched, d.seen)
		if isOpen {
			d.sparedJobs = e.sparedAmong(touched, d)
		}
		d.jobs = slices.DeleteFunc(withIDs(d.jobs, touched), func(id string) bool {
			_, isSpared := slices.BinarySearch(d.sparedJobs, id)
			return isSpared
		})
		d.causingJobs = withIDs(d.causingJobs, e.jobsIn(&d.causing, d.seen))
	}
	d.incident.Jobs = d.jobs
	d.incident.CausingJobs = d.causingJobs
}

// jobsIn finds those that some devices of a reach stand for, each with the devices that do.
func (e *Engine) jobsIn(devices *deviceSet, seen interval) map[*job][]deviceID {
	jobs := map[*job][]deviceID{}
	for id := range devices.all() {
		for _, j := range e.jobsAt(id) {
			if e.ranIn(j, seen) {
				jobs[j] = append(jobs[j], id)
			}
		}
	}
	return jobs
}

// withIDs returns a new list, since reports that were given out share the old one.
func withIDs(known []string, jobs map[*job][]deviceID) []string {
	ids := append([]string{}, known...)
	for j := range jobs {
		ids = append(ids, j.ID)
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

// partsOf finds a job, or else the tasks of an array or the components of a heterogeneous job, as in 7_2 and 7+1.
func (e *Engine) partsOf(id string) (parts []*job) {
	for i := range e.roster.jobs {
		j := &e.roster.jobs[i]
		if j.ID == id {
			return []*job{j}
		}
		if j.Alias == id && id != "" || strings.HasPrefix(j.ID, id+"_") || strings.HasPrefix(j.ID, id+"+") {
			parts = append(parts, j)
		}
	}
	return parts
}

func joined(id string, parts []*job) *job {
	if len(parts) == 1 {
		return parts[0]
	}
	first := parts[0]
	all := &job{Job: telemetry.Job{ID: id, Name: first.Name, User: first.User, Start: first.Start, End: first.End}}
	for _, part := range parts {
		all.Nodes = append(all.Nodes, part.Nodes...)
		all.hosts = append(all.hosts, part.hosts...)
		all.unknown = append(all.unknown, part.unknown...)
		all.Start = min(all.Start, part.Start)
		if all.End != 0 && (part.End == 0 || part.End > all.End) {
			all.End = part.End
		}
	}
	all.Nodes = slices.Compact(slices.SortedFunc(slices.Values(all.Nodes), site.CompareNames))
	all.hosts = slices.Compact(slices.Sorted(slices.Values(all.hosts)))
	return all
}
