package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/format/nccl"
)

// A loggedFault is what some complaints in NCCL's logs come to.
type loggedFault struct {
	kind         Kind
	culprit      party
	suspects     []string
	message, fix string
	complaints   []complaint
}

// NoteLogs gives the warnings of a job's logs, for the next diagnosis. Their times have no zone, so it has them undated.
func (e *Engine) NoteLogs(logs *nccl.Warnings) {
	e.logs = logs
	for _, host := range slices.Sorted(maps.Keys(logs.Hosts)) {
		if e.hostsNamed(host) == nil && e.findDevice(host) == noDevice {
			e.addDevice(host, true)
		}
	}
}

func (r *round) findLoggedFaults() {
	if r.logs == nil {
		return
	}
	var faults []loggedFault
	for _, episode := range episodesOf(r.complaintsOf(r.logs)) {
		faults = append(faults, r.explainEpisode(episode)...)
	}
	for serial, f := range faults {
		isAgain := func(earlier loggedFault) bool { return earlier.kind == f.kind && earlier.culprit == f.culprit }
		if !slices.ContainsFunc(faults[:serial], isAgain) {
			r.suspect(suspicion{
				subject: subject{ofLogs, portID(serial)}, kind: f.kind, isCertain: true, weight: float64(len(f.complaints)),
				tell: func(i *Incident) { r.tellOfLogs(i, &f) },
			})
		}
	}
}

func (r *round) tellOfLogs(i *Incident, f *loggedFault) {
	i.Culprit = cmp.Or(f.culprit.host, "unknown")
	i.Where = cmp.Or(f.culprit.String(), f.complaints[0].File)
	i.Suspects = f.suspects
	i.Message = f.message
	i.Fix = f.fix
	i.Ports = []string{}
	hosts := slices.Clone(r.hostsNamed(f.culprit.host))
	for _, c := range f.complaints {
		hosts = append(hosts, r.hostsNamed(c.by.host)...)
		if len(i.Evidence) < mostEvidence {
			i.Evidence = append(i.Evidence, c.String())
		}
	}
	r.listAffected(i, hosts)
}

func (r *round) explainEpisode(all []complaint) (faults []loggedFault) {
	var unanswered, refused, downs, ups []complaint
	for _, c := range all {
		switch {
		case c.Kind == nccl.PortError, c.Kind == nccl.DeviceError:
			downs = append(downs, c)
		case c.Kind == nccl.PortActive:
			ups = append(ups, c)
		case c.Kind == nccl.FailedCompletion && c.Status != nccl.RetriesExceeded:
			refused = append(refused, c)
		default:
			unanswered = append(unanswered, c)
		}
	}
	if faults = portsDown(downs, ups, unanswered); faults != nil {
		return faults
	}
	if refused != nil && (unanswered == nil || !unanswered[0].At.Before(refused[0].At)) {
		faults = append(faults, refusal(refused))
	}
	if unanswered == nil {
		return faults
	}
	if found := mismatchedGIDs(unanswered); found != nil {
		return append(faults, found...)
	}
	unanswered = withoutCascade(unanswered)
	for _, some := range [][]complaint{firstWave(unanswered), unanswered} {
		if found := r.sharedHosts(some); found != nil {
			return append(faults, found...)
		}
	}
	return append(faults, r.withoutSharedHost(unanswered))
}

const checkLink = "Check the state and the error counters of its link, at both ends, and that it has its address."

// failedOn lists the complaints that a port's going down can account for. A peer's NIC may be known only by its GID.
func failedOn(down complaint, ups, unanswered []complaint) []complaint {
	isPort := func(p party) bool {
		isOtherNIC := p.nic != down.by.nic && p.nic != "" && down.by.nic != "" && !isAddress(p.nic)
		return p.host == down.by.host && !isOtherNIC
	}
	up := slices.IndexFunc(ups, func(c complaint) bool { return c.by == down.by && !c.At.Before(down.At) })
	return slices.DeleteFunc(slices.Clone(unanswered), func(c complaint) bool {
		isLongAfter := up >= 0 && !ups[up].At.IsZero() && c.At.Sub(ups[up].At) > time.Duration(retriesLast)
		return isLongAfter || !isPort(c.by) && !isPort(c.of)
	})
}

// portsDown takes a port's own word for it, unless the queue pairs that failed were all elsewhere.
func portsDown(downs, ups, unanswered []complaint) (faults []loggedFault) {
	const fewPorts = 4
	for _, c := range downs {
		failed := failedOn(c, ups, unanswered)
		isKnown := slices.ContainsFunc(faults, func(f loggedFault) bool { return f.culprit == c.by })
		if c.by.host != "" && !isKnown && (unanswered == nil || len(failed) > 0) {
			f := loggedFault{
				kind: UnreachableNIC, culprit: c.by, complaints: append([]complaint{c}, failed...), fix: checkLink,
				message: fmt.Sprintf("NCCL saw the port of %s go down.", c.by),
			}
			if c.Kind == nccl.DeviceError {
				f.message = fmt.Sprintf("NCCL saw a NIC of %s fail with a catastrophic error.", c.by)
				f.fix = "Read the kernel's log there for the firmware's error, and reset or replace the NIC."
			}
			faults = append(faults, f)
		}
	}
	if len(faults) > fewPorts {
		return []loggedFault{{
			kind: BrokenPath, complaints: downs, fix: "Look at the switch that they share.",
			message: fmt.Sprintf("NCCL saw %s go down, such as that of %s.", wording.Counted(len(faults), "port"), downs[0].by),
		}}
	}
	return faults
}

// refusals are the causes of the statuses that the network has no part in.
var refusals = map[int]string{
	1: "a message was longer than its buffer", 4: "its own NIC was refused access to memory",
	9: "the peer found the request invalid", 10: "the peer's NIC was refused access to memory",
	11: "the peer could not carry the request out", 13: "the peer had no receive posted",
}

func refusal(all []complaint) loggedFault {
	first := all[0]
	culprit := first.by
	if isRemote := first.Status >= 9 && first.Status <= 13; isRemote && first.of.host != "" {
		culprit = first.of
	}
	return loggedFault{
		kind: RefusedRequests, culprit: culprit, complaints: all,
		message: fmt.Sprintf("A request failed with status %d: %s. No packet was lost, so this is not the network's doing.",
			first.Status, cmp.Or(refusals[first.Status], "a NIC refused it")),
		fix: "Look for a GPU's error (Xid) or a process that had ended on that host. " +
			"Check that GPUDirect RDMA works there: ACS off, and the IOMMU in pass-through.",
	}
}

// gidFamily is the same for two GIDs that can reach each other.
func gidFamily(gid netip.Addr) string {
	switch {
	case gid.IsUnspecified():
		return "empty"
	case gid.IsLinkLocalUnicast():
		return "link-local"
	case gid.Is4():
		return "IPv4"
	}
	return "IPv6"
}

const chooseGID = "Run show_gids there, and have NCCL_IB_GID_INDEX name the RoCE v2 GID of the fabric's address, " +
	"or leave it unset. If there is no such GID, the interface has lost its address."

// mismatchedGIDs finds the hosts whose GID is of another family than their peers'. No packet can pass between those.
func mismatchedGIDs(all []complaint) (faults []loggedFault) {
	all = slices.DeleteFunc(slices.Clone(all), func(c complaint) bool {
		return !c.LocalGID.IsValid() || !c.RemoteGID.IsValid() || gidFamily(c.LocalGID) == gidFamily(c.RemoteGID)
	})
	users := map[string]map[netip.Addr]bool{"empty": {}, "link-local": {}, "IPv4": {}, "IPv6": {}}
	for _, c := range all {
		users[gidFamily(c.LocalGID)][c.LocalGID] = true
		users[gidFamily(c.RemoteGID)][c.RemoteGID] = true
	}
	// The odd one is a GID that no router forwards, or else one of the rarer family.
	trust := func(gid netip.Addr) int {
		if gid.IsUnspecified() || gid.IsLinkLocalUnicast() {
			return 0
		}
		return len(users[gidFamily(gid)])
	}
	places := map[string]int{}
	for _, c := range all {
		odd, own, other := c.by, c.LocalGID, c.RemoteGID
		if trust(other) < trust(own) {
			odd, own, other = c.of, other, own
		}
		if _, isKnown := places[odd.host]; !isKnown {
			places[odd.host] = len(faults)
			faults = append(faults, loggedFault{
				kind: WrongGID, culprit: odd, fix: chooseGID,
				message: fmt.Sprintf("%s uses the GID %v, which is %s, and its peers' are %s. It is alive, "+
					"but no packet can pass between them.", cmp.Or(odd.host, "A host"), own, gidFamily(own), gidFamily(other)),
			})
		}
		f := &faults[places[odd.host]]
		f.complaints = append(f.complaints, c)
	}
	return faults
}

// sharedHosts finds the few hosts that account for the complaints.
func (f *fabric) sharedHosts(all []complaint) (faults []loggedFault) {
	d := disputeOf(all)
	silent := d.silentPeers()
	if len(silent) == 1 && isAddress(silent[0]) && d.ownerOf(silent[0]) != "" {
		owner := d.ownerOf(silent[0])
		fault := cutOffHost(owner, slices.Concat(involving(silent[0], all), involving(owner, all)))
		fault.message += fmt.Sprintf(" That it is the peer at %s follows only from this pattern.", silent[0])
		return []loggedFault{fault}
	}
	for _, host := range silent {
		faults = append(faults, silentPeer(host, len(d.accusers[host]), involving(host, all)))
	}
	common := d.common()
	if faults != nil || len(common) > 1 && f.sharedSwitch(all) != noDevice {
		return faults
	}
	for _, host := range common {
		fault := cutOffHost(host, involving(host, all))
		if peers := slices.Collect(maps.Keys(d.accused[host])); len(peers) == 1 && d.accused[peers[0]] == nil {
			fault.suspects = peers
			fault.message += fmt.Sprintf(" Or else %s, the only one that it could not reach, failed first, and it then exited.", peers[0])
		}
		faults = append(faults, fault)
	}
	return faults
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func silentPeer(host string, accusers int, all []complaint) loggedFault {
	f := loggedFault{
		kind: DeadPeer, culprit: party{host: host}, complaints: all,
		message: fmt.Sprintf("%s got no answer from %s, which logged no error itself. "+
			"It has crashed or hung, or its process ended, or its link is down.", wording.Counted(accusers, "host"), host),
		fix: fmt.Sprintf("See whether %s is up, and read its kernel's log and the end of its ranks' output.", host),
	}
	if nics := nicsOf(host, all); len(nics) == 1 {
		f.culprit.nic = nics[0]
		f.message += fmt.Sprintf(" All of them were talking to its NIC %s.", nics[0])
	}
	if isAddress(host) {
		f.fix += " With NCCL_DEBUG=INFO, the logs say whose address that is."
	}
	return f
}

func cutOffHost(host string, all []complaint) loggedFault {
	f := loggedFault{
		kind: UnreachableNIC, culprit: party{host: host}, complaints: all, fix: checkLink,
		message: fmt.Sprintf("The queue pairs that failed have %s in common. It is alive, since it logged errors too, "+
			"but is cut off from its peers.", host),
	}
	if nics := nicsOf(host, slices.DeleteFunc(slices.Clone(all), func(c complaint) bool { return c.by.host != host })); len(nics) == 1 {
		f.culprit.nic = nics[0]
		f.message += fmt.Sprintf(" Its own errors are all on %s, so that NIC's link is at fault.", nics[0])
	}
	return f
}

// withoutSharedHost explains what no host does: by the GIDs, by a switch, or not at all.
func (r *round) withoutSharedHost(all []complaint) loggedFault {
	pairs := len(disputeOf(all).pairs)
	first := all[0]
	f := loggedFault{kind: BrokenPath, complaints: all, fix: "Diagnose the counters of these hosts and of their switches."}
	isRoutable := func(c complaint) bool { return !c.LocalGID.IsLinkLocalUnicast() && !c.LocalGID.IsUnspecified() }
	isOnOtherNIC := func(c complaint) bool { return c.Device != first.Device }
	isLinkLocal := !slices.ContainsFunc(all, isRoutable)
	if isLinkLocal {
		f.fix += " Their GIDs are link-local, which works only within one VLAN: if the fabric is routed, NCCL_IB_GID_INDEX is wrong."
	}
	switch shared := r.sharedSwitch(all); {
	case isLinkLocal && pairs > 2:
		f.kind = WrongGID
		f.message = fmt.Sprintf("The job's hosts use %s GIDs, such as %v, which no router forwards. "+
			"No one host is common to the failures, so none is dead.", gidFamily(first.LocalGID), first.LocalGID)
		f.fix = strings.Replace(chooseGID, "there", "on a host", 1)
	case pairs == 0:
		f.message = "Queue pairs failed for lack of an answer, and these lines do not name both ends."
		f.culprit.host = cmp.Or(first.of.host, first.by.host)
		f.suspects = []string{"the other end", "the path between them"}
	case pairs == 1 || pairs == 2 && len(disputeOf(all).accused) == 2:
		f.culprit = party{host: first.of.host}
		f.suspects = []string{first.by.host, "the path between them"}
		f.message = fmt.Sprintf("%s got no answer from %s. The logs of one pair cannot tell which is at fault; "+
			"give those of all ranks.", first.by.host, first.of.host)
	case shared != noDevice:
		f.culprit.host = r.devices[shared].name
		f.message = fmt.Sprintf("All %s that failed have one end on %s and the other beyond it, "+
			"so its links to the rest of the fabric lose packets.", wording.Counted(pairs, "pair"), f.culprit.host)
	case first.Device != "" && !slices.ContainsFunc(all, isOnOtherNIC):
		f.message = fmt.Sprintf("%s of hosts failed, with no host in common, and all on %s. "+
			"If the hosts have other NICs, the fault is in the switches of that one's rail.",
			wording.Counted(pairs, "pair"), first.Device)
	default:
		f.message = fmt.Sprintf("%s of hosts failed, with no host or switch in common. If the job had just begun, "+
			"its GID index, its traffic class or the routes between its NICs are wrong. "+
			"If it had been running, the fabric stood still or lost packets.", wording.Counted(pairs, "pair"))
	}
	return f
}

// sharedSwitch is the only one that has one end of each complaint on it, or else noDevice.
func (f *fabric) sharedSwitch(all []complaint) deviceID {
	switchesOf := func(p party) (switches []deviceID) {
		hosts := f.hostsNamed(p.host)
		if adapter, isKnown := f.byName[p.String()]; isKnown {
			hosts = []deviceID{adapter}
		}
		for _, host := range hosts {
			for _, id := range f.devices[host].ports {
				switches = append(switches, f.across(id))
			}
		}
		return switches
	}
	shared := slices.Concat(switchesOf(all[0].by), switchesOf(all[0].of))
	for _, c := range all {
		near := switchesOf(c.by)
		far := switchesOf(c.of)
		shared = slices.DeleteFunc(shared, func(id deviceID) bool {
			return near == nil || far == nil || slices.Contains(near, id) == slices.Contains(far, id)
		})
	}
	slices.Sort(shared)
	if shared = slices.Compact(shared); len(shared) != 1 {
		return noDevice
	}
	return shared[0]
}
