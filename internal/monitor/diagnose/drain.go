package diagnose

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/nodelist"
)

// mendedAtHost are the kinds that stop hurting jobs once the host that they name, or whose link they name, is drained.
var mendedAtHost = []Kind{
	FlappingWatchdog, PauseStorm, SlowReceiver, NICDrops, LosslessDrops, SilentPath, CorruptingLink, MarginalLink,
	FlappingLink, LinkDown, SlowLink, CutOff, WrongPriority, SlowNIC, DeadPeer, UnreachableNIC, WrongGID,
}

// drainFor is the server to take out of service, unless the incident leaves a doubt about which it is.
func (e *Engine) drainFor(i *Incident) []string {
	servers := []string{}
	if !slices.Contains(mendedAtHost, i.Kind) || len(i.Suspects) > 1 {
		return servers
	}
	for _, name := range append([]string{i.Culprit}, i.Suspects...) {
		if hosts := e.hostsNamed(name); hosts != nil {
			servers = append(servers, e.nodeName(hosts[0]))
		}
	}
	if len(servers) > 1 {
		return []string{}
	}
	return servers
}

// nodeName is what the scheduler calls a host's server. Slurm's names have no domain unless it was given them so.
func (e *Engine) nodeName(host deviceID) string {
	if name, isKnown := e.roster.nodeNames[host]; isKnown && !strings.Contains(name, " ") {
		return name
	}
	machine := e.machineOf(host)
	if _, err := netip.ParseAddr(machine); err == nil {
		return machine
	}
	short, _, _ := strings.Cut(machine, ".")
	return short
}

// Drain is the servers to take out of service. Sluice only names them.
type Drain struct {
	Nodes    string   `json:"nodes"`    // a Slurm list; empty if there are none
	Commands []string `json:"commands"` // for a shell, one for each cause
}

// DrainOf gathers the servers of some incidents, each under the first that names it.
func DrainOf(incidents []Incident) Drain {
	var kinds []Kind
	var all []string
	byKind := map[Kind][]string{}
	for _, i := range incidents {
		for _, node := range i.Drain {
			if slices.Contains(all, node) || !nodelist.IsNodeName(node) {
				continue
			}
			if byKind[i.Kind] == nil {
				kinds = append(kinds, i.Kind)
			}
			byKind[i.Kind] = append(byKind[i.Kind], node)
			all = append(all, node)
		}
	}
	listOf := func(nodes []string) string {
		return nodelist.Compress(slices.SortedFunc(slices.Values(nodes), site.CompareNames))
	}
	drain := Drain{Nodes: listOf(all), Commands: []string{}}
	for _, kind := range kinds {
		drain.Commands = append(drain.Commands,
			"scontrol update NodeName='"+listOf(byKind[kind])+"' State=DRAIN Reason='sluice: "+string(kind)+"'")
	}
	return drain
}
