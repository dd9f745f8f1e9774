package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/units"
)

// A collective goes at the pace of its slowest NIC, so a straggler slows a whole job though it is idle most of the time
// and its pauses reach nobody. It is found by comparison with its peers.

const (
	// A sound NIC at line rate holds its link for a few percent of the time that it receives.
	leastLag      share = 0.04
	wellBelowFull share = 0.7
	fewestMarks         = 30
	// burstsApart is how many polls a job may compute for between two signs of one straggler.
	burstsApart = 10
	// leastJudged is the bytes from which a ratio to them means something.
	leastJudged = float64(512 * units.KiB)

	checkHostSide = "On %s, check the PCIe link's speed and width, NUMA placement and memory load"
)

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// lags reports whether a NIC holds its link back for far more of its receiving time than the others do.
func (r *round) lags(nic portID) bool {
	const farMore = 3
	u, _ := r.usageOf(nic)
	return u.toHost >= leastJudged && u.lag() >= leastLag && u.lag() >= farMore*r.usualLag()
}

// keepsLagging reports whether a NIC that lags has paused in more than one recent interval.
func (r *round) keepsLagging(nic portID) bool {
	const moreThanOnce = 1.5
	u, _ := r.usageOf(nic)
	return u.pausedPolls >= moreThanOnce && r.lags(nic)
}

func (r *round) usualLag() share {
	if r.medianLag != nil {
		return *r.medianLag
	}
	var lags []float64
	for id := range portID(len(r.ports)) {
		if !r.owner(id).isHost {
			continue
		}
		if u, _ := r.usageOf(id); u.toHost >= leastJudged {
			lags = append(lags, float64(u.lag()))
		}
	}
	const fewestPeers = 3
	r.medianLag = new(share(0))
	r.hasUsualLag = len(lags) > fewestPeers
	if r.hasUsualLag {
		*r.medianLag = share(median(lags))
	}
	return *r.medianLag
}

// A busyNIC is a port of a job's host that has carried enough to be compared.
type busyNIC struct {
	usage
	port portID
	seen interval
}

func (n *busyNIC) bytes() float64 { return max(n.toHost, n.fromHost) }

// findSlowNICs finds those that pause nothing and report their full rate, as with a narrow PCIe link.
func (r *round) findSlowNICs() {
	r.placeJobsOnNewDevices()
	r.findLevelLinks()
	r.findPastLags()
	var nics []busyNIC
	for i := range r.roster.jobs {
		j := &r.roster.jobs[i]
		if !j.RanIn(r.now, r.now) {
			continue
		}
		nics = nics[:0]
		for _, host := range j.hosts {
			for _, id := range r.devices[host].ports {
				if u, seen := r.usageOf(id); max(u.toHost, u.fromHost) >= leastJudged && r.planesOf(id)[0] == id {
					nics = append(nics, busyNIC{u, id, seen})
				}
			}
		}
		r.findLongWaits(j, nics)
		const fewestNICs = 4
		if len(nics) >= fewestNICs {
			r.findOnlyQueue(j, nics)
			r.findOnlyPauser(j, nics)
			r.findShortTraffic(j, nics)
		}
	}
}

// findPastLags finds the NICs that have stopped pausing only because congestion control has slowed their senders. Their
// lag must weigh on all that they have been seen to receive, which one hiccup does not.
func (r *round) findPastLags() {
	for id := range portID(len(r.ports)) {
		if !r.owner(id).isHost || r.planesOf(id)[0] != id {
			continue
		}
		u, seen := r.usageOf(id)
		if u.everForgone == 0 || u.pausedAt >= seen.to || seen.to-u.pausedAt > missedPolls*seen.pace {
			continue
		}
		if u.stalledAt != 0 && seen.to-u.stalledAt <= retriesLast { // the tail of a storm
			continue
		}
		if overall := share(u.everForgone / (u.everForgone + u.everToHost)); overall >= 2*leastLag && r.lags(id) {
			r.blameStraggler(SlowReceiver, busyNIC{u, id, seen}, true, "It takes traffic more slowly than its link brings it.",
				fmt.Sprintf("%s: held its link back for %s of the time that it has received", r.portName(id), percent(overall)))
		}
	}
}

// findLevelLinks finds those that run level below their rate while packets wait for them. A sound one would be full.
func (r *round) findLevelLinks() {
	for id := range portID(len(r.ports)) {
		if r.ports[id].usage.levelPolls < 3 || !r.facesHost(id) {
			continue
		}
		nic := r.planesOf(r.ports[id].peer)[0]
		u, seen := r.usageOf(nic)
		if u.levelLoad >= noticeable && u.levelLoad <= wellBelowFull && r.linkRate(id) != 0 {
			r.blameStraggler(SlowNIC, busyNIC{u, nic, seen}, true, "Its link runs level below its rate while packets wait for it.",
				fmt.Sprintf("%s: at %s of its rate for %s, with a queue and no pause", r.linkName(id),
					percent(u.levelLoad), wording.Counted(u.levelPolls, "poll")))
		}
	}
}

// findOnlyQueue finds the one NIC of a job for which packets queue, though it is sent no more than the others.
// It is for switches that give marks and no levels of queues, and cannot tell a slow link from bursts that meet at one NIC.
func (r *round) findOnlyQueue(j *job, nics []busyNIC) {
	const (
		fewestPolls = 10 // one episode of congestion can last several
		nearlyAll   = 0.9
	)
	var marks float64
	worst := nics[0]
	for _, n := range nics {
		marks += n.marks
		if n.marks > worst.marks {
			worst = n
		}
	}
	if worst.marks < max(fewestMarks, nearlyAll*marks) || worst.markedPolls < fewestPolls {
		return
	}
	if facing := r.ports[worst.port].peer; facing == noPort || r.ports[facing].showsQueues() {
		return
	}
	if isSentMore(&worst, nics) || worst.recentLoad > wellBelowFull {
		return
	}
	r.blameStraggler(SlowNIC, worst, true, fmt.Sprintf("Packets queue for it and for no other NIC of job %s, though it is sent no more, "+
		"and its link is never full.", j.ID),
		fmt.Sprintf("%s: %s of the marks at the job's %s, and at most %s of its rate", r.linkName(r.ports[worst.port].peer),
			percent(share(worst.marks/marks)), wording.Counted(len(nics), "NIC"), percent(worst.recentLoad)))
}

// isSentMore reports whether a NIC receives more than is usual in its job, as the root of a tree may.
func isSentMore(n *busyNIC, nics []busyNIC) bool {
	const noMore = 1.15
	received := make([]float64, len(nics))
	for i := range nics {
		received[i] = nics[i].toHost
	}
	return n.toHost > noMore*median(received)
}

// findOnlyPauser finds a NIC that is so little slow that congestion control nearly hides it. Each time that its senders
// recover it must pause again, and the other NICs of its job, which are sent as much, need not.
func (r *round) findOnlyPauser(j *job, nics []busyNIC) {
	const (
		fewestPolls       = 4
		slightLag   share = 0.01
		farMore           = 10
	)
	worst := slices.MaxFunc(nics, func(a, b busyNIC) int { return cmp.Compare(a.forgone, b.forgone) })
	if worst.pausingPolls < fewestPolls || worst.lag() < slightLag || worst.pausedAt < worst.seen.to {
		return
	}
	isAlike := func(n busyNIC) bool { return n.port != worst.port && farMore*n.lag() > worst.lag() }
	if slices.ContainsFunc(nics, isAlike) || isSentMore(&worst, nics) {
		return
	}
	r.blameStraggler(SlowReceiver, worst, true,
		fmt.Sprintf("It pauses its link time and again, though it is sent no more than the other NICs of job %s, which do not.", j.ID),
		fmt.Sprintf("%s: held its link back for %s of the time that it has lately received", r.portName(worst.port),
			percent(worst.lag())))
}

// findShortTraffic finds the one NIC that moves much less than all the others, which are alike. Its server must have
// others, since the servers at the root of a tree or the ends of a pipeline move less by design.
func (r *round) findShortTraffic(j *job, nics []busyNIC) {
	const (
		alike     = 0.9
		muchLess  = 0.7
		stillUsed = 0.2
	)
	least := nics[0]
	var most float64
	for _, n := range nics {
		most = max(most, n.bytes())
		if n.bytes() < least.bytes() {
			least = n
		}
	}
	if least.bytes() > muchLess*most || least.bytes() < stillUsed*most || r.areResendsExplained() {
		return
	}
	hasSibling := false
	for _, n := range nics {
		if n.port == least.port {
			continue
		}
		if n.bytes() < alike*most {
			return
		}
		hasSibling = hasSibling || r.serverOf(r.ports[n.port].device) == r.serverOf(r.ports[least.port].device)
	}
	if hasSibling {
		r.blameStraggler(SlowNIC, least, false, fmt.Sprintf("It moves far less than the other NICs of job %s, which are all alike.", j.ID),
			fmt.Sprintf("%s: %s of the traffic of each of the job's other %s", r.portName(least.port),
				percent(share(least.bytes()/most)), wording.Counted(len(nics)-1, "NIC")))
	}
}

func (r *round) blameStraggler(kind Kind, n busyNIC, isCertain bool, sign, evidence string) {
	hasOtherFault := func(id portID) bool { return r.isSlow(id) || r.wasDown(id) }
	if kind == SlowNIC && n.busyAt < n.seen.to || slices.ContainsFunc(r.planesOf(n.port), hasOtherFault) {
		return
	}
	r.suspect(suspicion{
		subject: subject{ofReceiver, n.port}, kind: kind, seen: n.seen, linger: burstsApart * n.seen.pace,
		isCertain: isCertain,
		tell: func(i *Incident) {
			i.Culprit = r.owner(n.port).name
			i.Where = r.portName(n.port)
			i.Message = fmt.Sprintf("%s is a straggler, and a collective goes at the pace of its slowest NIC. %s",
				i.Where, sign)
			i.Fix = fmt.Sprintf(checkHostSide+", and the speed at which its link came up.", i.Culprit)
			i.Ports = []string{i.Where}
			i.Evidence = []string{evidence}
			r.listAffected(i, nil, n.port)
		},
	})
}
