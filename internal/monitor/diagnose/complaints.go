package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/format/nccl"
)

// A complaint is a warning in NCCL's log, with its two ends named as well as all the logs together allow.
type complaint struct {
	*nccl.Warning
	by, of party
}

// A party is a host or, if no log says whose it is, an address. Either field may be empty.
type party struct {
	host string
	nic  string // its name, or else its GID
}

func (c *complaint) String() string {
	what := fmt.Sprintf("status %d", c.Status)
	switch {
	case c.Kind == nccl.PortError:
		what = "its port went down"
	case c.Kind == nccl.DeviceError:
		what = "its NIC had a catastrophic error"
	case c.Kind == nccl.FailedConnection:
		what = "could not connect"
	case c.Status == nccl.RetriesExceeded:
		what = "retries exceeded"
	}
	text := fmt.Sprintf("%s:%d: %s: %s", c.File, c.Line, cmp.Or(c.by.String(), "a rank"), what)
	if c.of.host != "" {
		text += " toward " + c.of.String()
	}
	if !c.At.IsZero() {
		text += ", at " + c.At.Format(time.DateTime) + " by its clock"
	}
	return text
}

func (p party) String() string {
	if p.nic == "" || p.nic == p.host {
		return p.host
	}
	return p.host + " " + p.nic
}

// complaintsOf leaves out the requests that were only flushed after another had failed. The earliest come first.
func (f *fabric) complaintsOf(logs *nccl.Warnings) (all []complaint) {
	hostOf := f.knownAddresses()
	maps.Copy(hostOf, logs.Addresses)
	nicOf := map[netip.Addr]string{}
	for i := range logs.List {
		if w := &logs.List[i]; w.LocalGID.IsValid() && !w.LocalGID.IsUnspecified() && w.Host != "" {
			hostOf[w.LocalGID] = w.Host
			nicOf[w.LocalGID] = w.Device
		}
	}
	for i := range logs.List { // a peer's socket and its GID are on one host
		if w := &logs.List[i]; w.Peer.IsValid() && w.RemoteGID.IsValid() {
			hostOf[w.Peer] = cmp.Or(hostOf[w.Peer], hostOf[w.RemoteGID])
		}
	}
	for i := range logs.List {
		w := &logs.List[i]
		if w.Kind == nccl.FailedCompletion && w.Status == nccl.Flushed {
			continue
		}
		all = append(all, complaint{
			Warning: w,
			by:      party{w.Host, cmp.Or(w.Device, textOf(w.LocalGID))},
			of: party{
				cmp.Or(hostOf[w.Peer], hostOf[w.RemoteGID], textOf(w.Peer), textOf(w.RemoteGID)),
				cmp.Or(nicOf[w.RemoteGID], textOf(w.RemoteGID)),
			},
		})
	}
	slices.SortStableFunc(all, func(a, b complaint) int { return a.At.Compare(b.At) })
	return all
}

func textOf(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}

// episodesOf keeps apart the failures of a job that was started again.
func episodesOf(all []complaint) (episodes [][]complaint) {
	const longestSilence = 5 * time.Minute
	first := 0
	for i := range all {
		if i+1 == len(all) || !all[i].At.IsZero() && all[i+1].At.Sub(all[i].At) > longestSilence {
			episodes = append(episodes, all[first:i+1])
			first = i + 1
		}
	}
	return episodes
}

// together is how far apart the timeouts of one cause, and the clocks of two hosts, may be.
const together = 5 * time.Second

// withoutCascade leaves out the complaints of hosts that had failed themselves well before, and so had exited.
func withoutCascade(all []complaint) []complaint {
	failedAt := map[string]time.Time{}
	for _, c := range slices.Backward(all) {
		failedAt[c.by.host] = c.At
	}
	return slices.DeleteFunc(slices.Clone(all), func(c complaint) bool {
		at := failedAt[c.of.host]
		return c.of.host != "" && !at.IsZero() && c.At.Sub(at) > together
	})
}

// firstWave is the complaints that came together at first.
func firstWave(all []complaint) []complaint {
	if late := slices.IndexFunc(all, func(c complaint) bool { return c.At.Sub(all[0].At) > together }); late > 0 {
		return all[:late]
	}
	return all
}

// A dispute is who cannot reach whom.
type dispute struct {
	accusers, accused map[string]map[string]bool // of each host, and by each
	pairs             map[[2]string]bool
}

func disputeOf(all []complaint) *dispute {
	d := &dispute{map[string]map[string]bool{}, map[string]map[string]bool{}, map[[2]string]bool{}}
	add := func(to map[string]map[string]bool, host, other string) {
		if to[host] == nil {
			to[host] = map[string]bool{}
		}
		to[host][other] = true
	}
	for _, c := range all {
		if c.by.host != "" && c.of.host != "" {
			add(d.accusers, c.of.host, c.by.host)
			add(d.accused, c.by.host, c.of.host)
			d.pairs[[2]string{min(c.by.host, c.of.host), max(c.by.host, c.of.host)}] = true
		}
	}
	return d
}

// silentPeers are those that several hosts cannot reach, and that complain of nobody. If they are many, they are only
// addresses of the hosts that complain.
func (d *dispute) silentPeers() (silent []string) {
	for host, accusers := range d.accusers {
		if len(accusers) >= 2 && d.accused[host] == nil {
			silent = append(silent, host)
		}
	}
	if 2*len(silent) > len(d.accused) {
		return nil
	}
	slices.Sort(silent)
	return silent
}

// common is the few hosts that have far more partners than any other, and are in most of the pairs.
func (d *dispute) common() []string {
	const mostHosts = 3
	counts := map[string]int{}
	for pair := range d.pairs {
		counts[pair[0]]++
		counts[pair[1]]++
	}
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	covered := 0
	for n := 1; n <= mostHosts && 2*n < len(ranked); n++ {
		covered += counts[ranked[n-1]]
		if (n+1)*covered > n*len(d.pairs) && counts[ranked[n-1]] >= 2*counts[ranked[n]] {
			return ranked[:n]
		}
	}
	return nil
}

// ownerOf guesses whose an address is, from the shape of a host that is cut off: several cannot reach it, and it alone
// cannot reach several others. It is empty if no host fits.
func (d *dispute) ownerOf(address string) (owner string) {
	for host, accused := range d.accused {
		if len(accused) >= 2 && !accused[address] {
			if owner != "" {
				return ""
			}
			owner = host
		}
	}
	return owner
}

// nicsOf lists the NICs of a host that some complaints are by or about.
func nicsOf(host string, all []complaint) (nics []string) {
	for _, c := range all {
		for _, p := range [...]party{c.by, c.of} {
			if p.host == host && p.nic != "" {
				nics = append(nics, p.nic)
			}
		}
	}
	slices.Sort(nics)
	return slices.Compact(nics)
}

func involving(host string, all []complaint) []complaint {
	return slices.DeleteFunc(slices.Clone(all), func(c complaint) bool { return c.by.host != host && c.of.host != host })
}
