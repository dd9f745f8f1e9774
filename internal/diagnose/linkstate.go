package diagnose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice/sluice/internal/telemetry"
)

func (e *Engine) isDown(id portID) bool {
	return e.laneAt(id, telemetry.WholePort).level(telemetry.LinkIsDown) > 0
}

func (r *round) findDownLinks() {
	for i := range r.ports {
		id, peer := portID(i), r.ports[i].peer
		if peer < id || !r.isDown(id) && !r.isDown(peer) { // a port with no cable is expected to be down
			continue
		}
		kind, seen, hosts := HostLinkDown, r.ports[id].counted, []deviceID{r.ports[id].device}
		if !r.isDown(id) {
			seen = r.ports[peer].counted
		}
		if r.joinsSwitches(id) {
			kind, hosts, r.down = LinkDown, nil, append(r.down, id)
		} else {
			r.owner(id).lostAt[telemetry.WholePort] = r.now
		}
		r.suspect(suspicion{
			subject: subject{ofLinkState, id}, kind: kind, seen: seen, isCertain: true,
			tell: func(i *Incident) {
				r.nameLink(i, id)
				i.Message, i.Fix = fmt.Sprintf("The link %s is down.", r.linkName(id)), "Check its cable and transceivers, unless it was taken down on purpose."
				i.Ports, i.Hosts, i.HostCount = []string{r.portName(id), r.portName(peer)}, r.names(hosts), len(hosts)
			},
		})
	}
}

// findBounces finds links that went down and came back between two polls, or keep going down.
func (r *round) findBounces() {
	maps.DeleteFunc(r.linkDowns, func(id portID, f firings) bool { return r.now-f.last > flappingGap && r.ports[id].counted.to > f.last })
	for _, id := range slices.Sorted(maps.Keys(r.linkDowns)) {
		peer, own, count := r.ports[id].peer, r.laneAt(id, telemetry.WholePort), r.linkDowns[id].count
		if own.gain(telemetry.LinkDowns) == 0 || count < flapping && (r.isDown(id) || r.isDown(peer)) {
			continue
		}
		first, kind := id, LinkDown
		if peer != noPort {
			first = min(id, peer)
		}
		message, fix := "went down and came back.", "Check its cable and transceivers, unless someone was at work on it."
		var linger telemetry.Instant
		if count >= flapping {
			linger = flappingGap
			kind, message, fix = FlappingLink, fmt.Sprintf("keeps going down: %.0f times so far.", count), "Take the link out of service, then clean or replace its cable and transceivers."
		} else if !r.joinsSwitches(id) && own.gain(telemetry.CRCErrors) < manyErrors { // as when a host reboots
			kind = HostLinkDown
		}
		r.suspect(suspicion{
			subject: subject{ofLinkState, first}, kind: kind, seen: r.ports[id].counted, isCertain: true, linger: linger, weight: count,
			tell: func(i *Incident) {
				r.nameLink(i, id)
				i.Message, i.Fix, i.Ports = fmt.Sprintf("The link %s %s", r.linkName(id), message), fix, []string{r.portName(id)}
				i.Evidence = []string{fmt.Sprintf("%s: down %s, with %s, in %s", r.portName(id),
					plural(int(own.gain(telemetry.LinkDowns)), "time"), plural(int(own.gain(telemetry.CRCErrors)), "bad frame"), duration(r.ports[id].counted.length()))}
				r.listHosts(i, r.hostsBehind(id))
			},
		})
	}
}
