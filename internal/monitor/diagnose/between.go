package diagnose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/format/nccl"
)

// Readings are two snapshots of each device.
type Readings struct {
	Before, After []telemetry.Snapshot
	// Apart is the time between them. If it is zero their own times hold, unless their counters rule those out.
	Apart telemetry.Instant
	// Changes are those of configuration from one to the other. Their times are not used.
	Changes []Change
	Context
}

// Context is what is known beside the counters. All of it may be missing.
type Context struct {
	Jobs []telemetry.Job
	Logs *nccl.Warnings
	// Asked is the ID of a job to start from.
	Asked string
}

// Give hands it to an engine that has yet to diagnose.
func (c *Context) Give(e *Engine) {
	if c.Logs != nil {
		e.NoteLogs(c.Logs)
	}
	e.SetJobs(c.Jobs)
}

// Answer adds to an engine's last report how the job that was asked about has fared.
func (c *Context) Answer(e *Engine, last *Report) (err error) {
	if c.Asked != "" {
		last.Job, err = e.AboutJob(c.Asked)
	}
	return err
}

// FromLogs diagnoses without counters.
func FromLogs(cabling *telemetry.Cabling, c Context) (Report, error) {
	e := New(cabling, Options{Once: true})
	c.Give(e)
	report := e.Diagnose(0)
	report.Coverage.Gaps = []string{"No counters were given, so only what NCCL itself noticed can be seen."}
	if len(report.Incidents) == 0 {
		report.Coverage.cannotUse("", "the logs have no error of RDMA, which says nothing of a job that is only slow")
	}
	return report, c.Answer(e, &report)
}

// assumedApart is about what it takes a person to run the commands again.
const assumedApart = 10 * telemetry.Second

// Between diagnoses a single interval. It fails where it could only say, wrongly, that all is well.
func Between(cabling *telemetry.Cabling, r Readings) (Report, error) {
	var gaps []string
	keepsTimes := func(string) bool { return r.Apart == 0 }
	if r.Apart == 0 {
		if guess, isOff := r.guessApart(cabling); isOff {
			r.Apart = guess.apart
			keepsTimes = guess.isSound
			gap := fmt.Sprintf(
				"The times of %s are too close for what was counted, so the readings are taken to be %s apart. "+
					"Give the real time with --interval.",
				guess.devices, duration(r.Apart))
			gaps = append(gaps, gap)
		}
	}
	e, last := r.observe(cabling, keepsTimes)
	changes := e.takeChanges(r.Changes, last)
	r.Give(e)
	report := e.Diagnose(last)
	rose, fell := e.directions()
	if !rose && !fell {
		gaps = append(gaps,
			"No counter rose between the readings. If the fabric was not idle, they are the same reading twice.")
	}
	report.Changes = changes
	report.Coverage.Gaps = append(gaps, report.Coverage.Gaps...)
	if e.hasOnlyStates() {
		report.Coverage.cannotUse("", "the readings have only the states and rates of links, and no counters")
	}
	e.noteMismatches(&report.Coverage, &r)
	switch {
	case len(r.Before) > 0 && len(r.After) > 0 && report.Coverage.SwitchesReporting+report.Coverage.HostsReporting == 0:
		return report, fmt.Errorf(
			"no device is in both: one has %s, and the other %s. Give a device's files the same names in each",
			r.Before[0].Device, r.After[0].Device)
	case fell && !rose:
		return report, errors.New(
			"counters only fall from the first to the second; they are in the wrong order, or were cleared in between")
	}
	return report, r.Answer(e, &report)
}

// takeChanges gives them the time of the second reading, and the names that their devices have in incidents.
func (e *Engine) takeChanges(given []Change, at telemetry.Instant) []Change {
	changes := make([]Change, len(given))
	for i, c := range given {
		id, known := e.byName[c.Device]
		if !known {
			id, known = e.byShort[nodelist.ShortName(c.Device)]
		}
		c.At = at
		if known && id != noDevice {
			c.Device = e.devices[id].name
		}
		changes[i] = c
	}
	e.ledger.changes = slices.Clone(changes)
	slices.Reverse(e.ledger.changes) // an incident lists the last first
	return changes
}

// hasOnlyStates reports whether links were read, and nothing that they or any probes count.
func (e *Engine) hasOnlyStates() bool {
	states := telemetry.SetOf(telemetry.LinkIsDown, telemetry.RateMbps)
	var all telemetry.Set
	for i := range e.devices {
		if e.devices[i].probed.seen > 0 {
			return false
		}
		has, _ := e.countersOf(&e.devices[i])
		all |= has
	}
	return all != 0 && all&^states == 0
}

func (e *Engine) directions() (rose, fell bool) {
	for i := range e.ports {
		for _, l := range e.ports[i].lanes {
			if l == nil || e.ports[i].counted.seen < 2 {
				continue
			}
			fell = fell || l.wasReset
			for c := range l.known.All {
				rose = rose || l.gains[c] > 0
			}
		}
	}
	return rose, fell
}

func (r *Readings) observe(
	cabling *telemetry.Cabling, keepsTimes func(device string) bool,
) (e *Engine, last telemetry.Instant) {
	e = New(cabling, Options{Once: true})
	for _, s := range r.After {
		last = max(last, s.At)
	}
	for i, s := range slices.Concat(r.Before, r.After) {
		switch {
		case keepsTimes(s.Device):
		case i < len(r.Before):
			s.At = last - r.Apart
		default:
			s.At = last
		}
		e.Observe(&s)
	}
	return e, last
}

// A guess is the time between the readings of the devices whose own times cannot be right.
type guess struct {
	apart   telemetry.Instant
	devices string
	isSound func(device string) bool
}

// guessApart takes the time that the busiest port needed, or that of the devices whose times allow for it.
func (r Readings) guessApart(cabling *telemetry.Cabling) (g guess, isOff bool) {
	const slack = 2 // a file is written a while after its counters are read
	own, _ := r.observe(cabling, func(string) bool { return true })
	r.Apart = assumedApart
	g.apart = assumedApart
	e, _ := r.observe(cabling, func(string) bool { return false })
	givenFor := func(id deviceID) telemetry.Instant {
		if given := own.devices[id].counted; given.seen == 2 {
			return given.length()
		}
		return 0
	}
	for id := range e.ports {
		if p := &e.ports[id]; p.counted.seen == 2 {
			g.apart = max(g.apart, p.timeNeeded())
			isOff = isOff || givenFor(p.device) < max(telemetry.Second/2, p.timeNeeded()/slack)
		}
	}
	least := g.apart / slack
	var sound []telemetry.Instant
	var unsound []deviceID
	for id := range deviceID(len(e.devices)) {
		if givenFor(id) >= least {
			sound = append(sound, givenFor(id))
		} else if !e.isSilent(id) {
			unsound = append(unsound, id)
		}
	}
	slices.Sort(sound)
	if sound != nil {
		g.apart = max(g.apart, sound[len(sound)/2])
	}
	g.devices = e.some(unsound)
	g.isSound = func(name string) bool {
		id := own.findDevice(name)
		return id != noDevice && givenFor(id) >= least
	}
	return g, isOff
}

// timeNeeded is the least in which the port can have counted what it did.
func (p *port) timeNeeded() telemetry.Instant {
	seconds := 0.0
	for _, l := range p.lanes {
		seconds = max(seconds, max(l.gain(telemetry.PausedNs), l.gain(telemetry.PausingNs))/1e9,
			l.gain(telemetry.XmitWait)*waitTick/p.bytesPerSecond())
		if p.rate > 0 {
			seconds = max(seconds, max(l.gain(telemetry.TxBytes), l.gain(telemetry.RxBytes))/p.bytesPerSecond())
		}
	}
	return telemetry.Instant(min(seconds, 1e9) * 1e9)
}
