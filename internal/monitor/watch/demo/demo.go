// Package demo plays a simulated storm as if its devices were live, slowly enough to watch.
package demo

import (
	"context"
	_ "embed"
	"slices"
	"sort"
	"time"

	"github.com/sluice/sluice/internal/config/check"
	"github.com/sluice/sluice/internal/config/sitescenario"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/format/joblist"
	"github.com/sluice/sluice/internal/format/sonic"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/simcounters"
	"github.com/sluice/sluice/internal/monitor/watch"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

//go:embed storm.yaml
var storm string

const (
	// Every is the time between polls on the wall clock, unless another is asked for.
	Every = time.Second
	// pollEvery is the same in the simulation, whatever Every is.
	pollEvery = units.Millisecond
	// The scenario's overrides are in the switches' configuration between these times. The run has them throughout,
	// which comes to the same: they matter only during the fault.
	changeAt, undoAt = 3 * units.Millisecond, 45 * units.Millisecond
)

// player goes through the run again and again. Its counters go on rising from one lap to the next.
type player struct {
	*simcounters.Recording
	began          time.Time
	slowed         int
	usual, changed map[string]string // configurations, by switch
}

// Options simulates the storm, and gives a source for each of its devices. The clock starts when it returns.
func Options(ctx context.Context, every time.Duration) (o watch.Options, err error) {
	s, err := scenario.Parse("storm.yaml", storm)
	if err != nil {
		return o, err
	}
	result, err := sim.Run(ctx, s, sim.Options{Sample: true, Threads: 1})
	if err != nil {
		return o, err
	}
	p := &player{slowed: max(1, int(every/time.Duration(telemetry.InstantOf(pollEvery))))}
	if p.Recording, err = simcounters.Of(result); err != nil {
		return o, err
	}
	// A switch takes only times of the order that the slowed clock makes of these.
	const toRealTimes = 100
	s.PFC.Watchdog.Detection = new(*s.PFC.Watchdog.Detection * toRealTimes)
	s.PFC.Watchdog.Restoration *= toRealTimes
	if p.changed, err = configurations(s); err != nil {
		return o, err
	}
	s.Overrides = nil
	if p.usual, err = configurations(s); err != nil {
		return o, err
	}
	o = watch.Options{
		Cabling: p.Cabling, Every: every, SettingsEvery: every, Window: 120 * every,
		Simulation: &watch.Simulation{Description: s.Description, Slowed: p.slowed, Now: p.now},
	}
	o.Jobs = jobs
	o.Drift.Waivers = []check.Waiver{
		{Code: string(finding.WatchdogMissing), Reason: "Only the ports that face hosts are meant to have one."},
	}
	for node := range graph.NodeID(len(p.Cabling.Graph.Nodes)) {
		o.Sources = append(o.Sources, device{p, node})
	}
	p.began = time.Now()
	return o, nil
}

// jobs divides the hosts up as a scheduler might. Their traffic is at random, and does not keep to these.
func jobs(context.Context) ([]telemetry.Job, error) {
	return joblist.Read(textfile.File{Text: "job name hosts\n4711 pretrain h[8-23]\n4712 finetune h[0-7]\n4713 evaluate h[24-31]\n"})
}

// configurations are those of the switches, in SONiC's words.
func configurations(s *scenario.Scenario) (map[string]string, error) {
	made, err := sitescenario.ToSite(s)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, d := range made.Devices {
		if d.Kind == site.Switch {
			addEgressPool(d)
			texts[d.Name] = sonic.Write(d)
		}
	}
	return texts, nil
}

// addEgressPool gives the queues one, which SONiC must have and the simulator needs not.
func addEgressPool(d *site.Device) {
	pool := &site.Pool{Name: "egress", Egress: true, Size: d.Pools[0].Size}
	d.Pools = append(slices.Clip(d.Pools), pool)
	for _, port := range d.Ports {
		for _, queue := range port.Queues {
			if queue != nil {
				queue.Pool = pool
			}
		}
	}
}

func (p *player) now() telemetry.Instant {
	return telemetry.Instant(time.Since(p.began)) / telemetry.Instant(p.slowed)
}

// snapshot is dated by the simulation's clock, as the watcher's rounds are.
func (p *player) snapshot(node graph.NodeID, now telemetry.Instant) (s telemetry.Snapshot, inLap units.Time) {
	last := len(p.Instants) - 1
	end := p.Snapshot(node, last)
	laps := now / end.At
	instant := sort.Search(last, func(i int) bool { return telemetry.InstantOf(p.Instants[i]) > now%end.At }) - 1
	s = p.Snapshot(node, max(0, instant))
	s.At += laps * end.At
	for i := range s.Lanes {
		for c := range s.Lanes[i].Present.All {
			if !c.IsLevel() {
				s.Lanes[i].Values[c] += uint64(laps) * end.Lanes[i].Values[c]
			}
		}
	}
	for i, whole := range end.Probes {
		probe := &s.Probes[i]
		probe.Answered += uint64(laps) * whole.Answered
		probe.Lost += uint64(laps) * whole.Lost
		probe.RoundTripNs += uint64(laps) * whole.RoundTripNs
	}
	return s, p.Instants[max(0, instant)]
}

// device is one as a source.
type device struct {
	*player
	node graph.NodeID
}

func (d device) Name() string { return "simulated:" + d.Cabling.Graph.Nodes[d.node].Name }

func (d device) Close() error { return nil }

func (d device) Poll(_ context.Context, ask collect.Ask) (collect.Result, error) {
	s, inLap := d.snapshot(d.node, d.now())
	result := collect.Result{Snapshots: []telemetry.Snapshot{s}}
	text := d.usual[s.Device]
	if inLap >= changeAt && inLap < undoAt {
		text = d.changed[s.Device]
	}
	if ask.Settings && text != "" {
		result.Settings = []collect.Settings{
			{Device: s.Device, File: textfile.File{Name: s.Device + ".json", Text: text, Session: text}},
		}
	}
	return result, nil
}
