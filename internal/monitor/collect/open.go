package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
)

// Open checks the sources and reads their secrets, and connects to none. The cabling may be nil.
func Open(specs []Spec, cabling *telemetry.Cabling) (sources []Source, err error) {
	d := newDirectory(cabling)
	taken := map[string]bool{}
	for i := range specs {
		s := &specs[i]
		own, err := s.open(d)
		if err != nil {
			return nil, s.located(err)
		}
		for _, source := range own {
			if taken[source.Name()] {
				return nil, s.located(errors.New(source.Name() + " is listed twice"))
			}
			taken[source.Name()] = true
			sources = append(sources, source)
		}
	}
	return sources, nil
}

var defaultPorts = map[string]string{kindRedis: "6379", kindGNMI: "8080", kindAgent: "9791", kindPrometheus: "9090"}

// endpoint is what all sources on the network have.
type endpoint struct {
	*directory
	*access
	url    *url.URL
	device string // empty unless it was given
	// address is the one that the fabric's file gives the device, if that is where it is asked.
	address netip.Addr
}

func (e *endpoint) Name() string { return e.url.String() }

// moveTo has the device asked at an address. Its certificate must still be for its name.
func (e *endpoint) moveTo(address netip.Addr) {
	e.address = address
	e.url.Host = net.JoinHostPort(address.String(), e.url.Port())
	if e.tls != nil && e.tls.ServerName == "" {
		own := *e.access
		own.tls = e.tls.Clone()
		own.tls.ServerName = e.device
		e.access = &own
	}
}

// nameOf takes what a device calls itself.
func (e *endpoint) nameOf(own ...string) string {
	return cmp.Or(e.device, e.pick(append(own, e.url.Hostname())...), "switch")
}

func (s *Spec) open(d *directory) (sources []Source, err error) {
	_, rest, _ := strings.Cut(s.URL, ":")
	switch s.kind() {
	case kindExec:
		commands, err := parseCommands(rest)
		return []Source{
			&execSource{name: s.URL, commands: commands, directory: d, hadErrors: map[subnetPort]bool{}},
		}, err
	case kindFile:
		return []Source{
			&fileSource{path: s.path(strings.TrimPrefix(rest, "//")), directory: d, hadErrors: map[subnetPort]bool{}},
		}, nil
	}
	a, err := s.access()
	if err != nil {
		return nil, err
	}
	devices, err := s.devices(d)
	for _, device := range devices {
		u, err := s.address(device)
		if err != nil {
			return nil, err
		}
		if u.Host != "" && u.Port() == "" {
			u.Host = net.JoinHostPort(u.Hostname(), defaultPorts[s.kind()])
		}
		e := endpoint{directory: d, access: a, url: u, device: device}
		if address, isGiven := d.Addresses[device]; isGiven && s.each() == eachHost && u.Hostname() == device {
			e.moveTo(address)
		}
		switch s.kind() {
		case kindRedis:
			sources = append(sources, guarded{&redisSource{endpoint: e}, a})
		case kindGNMI:
			sources = append(sources, guarded{&gnmiSource{endpoint: e}, a})
		case kindAgent:
			sources = append(sources, guarded{&agentSource{newWebClient(e)}, a})
		default:
			sources = append(sources,
				guarded{&prometheusSource{newWebClient(e), s.Match, cmp.Or(s.DeviceLabel, "instance")}, a})
		}
	}
	return sources, err
}

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

// devices are those that the URL stands for. InfiniBand's hosts are adapters, so their machines stand in.
func (s *Spec) devices(d *directory) ([]string, error) {
	each := s.each()
	if each == "" {
		return []string{s.Device}, nil
	}
	names := map[string]bool{}
	for id, node := range d.nodes() {
		name := node.Name
		if d.Graph.IsHost(graph.NodeID(id)) == (each != eachSwitch) {
			if d.IsInfiniBand() {
				name, _, _ = strings.Cut(name, " ")
			}
			names[name] = true
		}
	}
	chosen, err := choose(slices.Sorted(maps.Keys(names)), s.Only, d.Graph != nil)
	if err == nil && len(chosen) == 0 {
		err = errors.New(each + " needs a cabling that has such devices, or their names in only")
	}
	if i := slices.IndexFunc(chosen, func(name string) bool { return !hostName.MatchString(name) }); i >= 0 {
		err = fmt.Errorf("%q cannot be part of an address; leave it out with only", chosen[i])
	}
	if err != nil {
		return nil, err
	}
	return chosen, nil
}

// choose takes names, patterns and Slurm's lists. Without cabling, the names stand for themselves.
func choose(all, only []string, isCabled bool) (chosen []string, err error) {
	if only == nil {
		return all, nil
	}
	for _, entry := range only {
		listed := []string{entry}
		if !strings.ContainsAny(entry, "*?") {
			if listed, err = nodelist.Expand(entry); err != nil {
				return nil, fmt.Errorf("only: %w", err)
			}
		}
		for _, pattern := range listed {
			before := len(chosen)
			_, isThere := slices.BinarySearch(all, pattern)
			if isThere || !isCabled && !strings.ContainsAny(pattern, "*?") {
				chosen = append(chosen, pattern)
				continue
			}
			for _, name := range all {
				if matches, _ := path.Match(pattern, name); matches {
					chosen = append(chosen, name)
				}
			}
			if len(chosen) == before {
				return nil, fmt.Errorf("only: %q matches no such device in the cabling", pattern)
			}
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

// guarded words the errors of a source on the network.
type guarded struct {
	Source
	*access
}

func (g guarded) Poll(ctx context.Context, ask Ask) (Result, error) {
	result, err := g.Source.Poll(ctx, ask)
	if err != nil {
		return Result{}, interrupted(ctx, errors.New(g.scrub(err.Error())))
	}
	return result, nil
}

// interrupted prefers the end of the context to whatever that caused.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("no answer: %w", ctx.Err())
	}
	return err
}
