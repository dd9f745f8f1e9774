package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/wording"
)

const (
	mostListed   = 100 // ports or hosts
	mostEvidence = 5   // lines
)

// list gives an incident its ports, evidence and hosts.
func (p *pauses) list(i *Incident, links []*link, hosts []deviceID) {
	for _, l := range links[:min(len(links), mostListed-2)] {
		i.Ports = append(i.Ports, p.portName(l.anchor()))
		if len(i.Evidence) < mostEvidence {
			i.Evidence = append(i.Evidence, p.evidence(l))
		}
	}
	var held []portID
	if len(links) > 0 {
		held = slices.Insert(heldAmong(links[1:]), 0, links[0].anchor())
	}
	p.listAffected(i, hosts, held...)
}

// heldAmong gives an end of each link that pauses cost much of its time.
func heldAmong(links []*link) (held []portID) {
	for _, l := range links {
		if l.isHeldBack() {
			held = append(held, l.anchor())
		}
	}
	return held
}

func (f *fabric) names(devices []deviceID) []string {
	names := make([]string, min(len(devices), mostListed))
	for i := range names {
		names[i] = f.devices[devices[i]].name
	}
	return names
}

// countedAt is a line of evidence about a port's last interval.
func (f *fabric) countedAt(id portID, what string) string {
	return fmt.Sprintf("%s: %s in %s", f.portName(id), what, duration(f.ports[id].counted.length()))
}

// nameLink blames both ends, since counters cannot tell which is at fault. A host comes first, whichever end counted,
// as it is what would be drained.
func (f *fabric) nameLink(i *Incident, id portID) {
	i.Where = f.portName(id)
	if f.facesHost(id) {
		id = f.ports[id].peer
	}
	i.Culprit = f.owner(id).name
	if f.across(id) != noDevice {
		i.Suspects = []string{f.devices[f.across(id)].name}
	}
}

func (p *pauses) evidence(l *link) string {
	name := "into " + p.portName(l.anchor())
	if l.sender != noPort {
		name = p.linkName(l.sender)
	}
	if l.seen.seen == 0 {
		return name + ": neither end gives counters"
	}
	var facts []string
	state := func(holds bool, format string, value string) {
		if holds {
			facts = append(facts, fmt.Sprintf(format, value))
		}
	}
	own := p.laneAt(l.sender, p.priority)
	state(l.load != unknown, "at %s of its rate", percent(l.load))
	state(l.paused > 0, "held for %s",
		percent(l.paused)+" of the time"+p.pauseNames(l, telemetry.PausingNs, telemetry.PausedNs))
	state(l.frames > 0, "%s", wording.Counted(int(l.frames), "pause frame")+
		p.pauseNames(l, telemetry.PauseFramesSent, telemetry.PauseFramesReceived))
	state(own.level(telemetry.QueuedBytes) > 0, "%s queued", byteSize(own.level(telemetry.QueuedBytes)))
	state(own.gain(telemetry.Marks) > 0, "%s", wording.Counted(int(own.gain(telemetry.Marks)), "mark"))
	state(own.gain(telemetry.WatchdogDetections) > 0, "the watchdog fired %s",
		wording.Counted(int(own.gain(telemetry.WatchdogDetections)), "time"))
	state(own.level(telemetry.Stormed) > 0, "%s", "the watchdog has the queue")
	return fmt.Sprintf("%s: %s (over %s)", name, strings.Join(facts, ", "), duration(l.seen.length()))
}

// spread is a sentence with a space before it, or nothing.
func (p *pauses) spread(t tree) string {
	if len(t.links) == 0 {
		return ""
	}
	senders := 0
	for _, l := range t.links {
		if l.sender != noPort && p.owner(l.sender).isHost {
			senders++
		}
	}
	return fmt.Sprintf(" That holds up %s into %s, %d of them from hosts.",
		wording.Counted(len(t.links), "link"), wording.Counted(t.switches, "switch"), senders)
}

func (p *pauses) inPriority() string {
	if p.priority == telemetry.WholePort {
		return ""
	}
	return fmt.Sprintf(" in priority %d", p.priority)
}

func (p *pauses) pausing(l *link) string {
	if p.owner(l.anchor()).isInfiniBand {
		return "holding back credits"
	}
	return "sending pauses"
}

func capital(name string) string {
	if rest, isPhrase := strings.CutPrefix(name, "the device on "); isPhrase {
		return "The device on " + rest
	}
	return name
}

func percent(s share) string {
	if s > 0 && s < 0.095 {
		return fmt.Sprintf("%.1f%%", 100*s)
	}
	return fmt.Sprintf("%.0f%%", 100*s)
}

func byteSize(bytes float64) string {
	if bytes >= 1e12 {
		return fmt.Sprintf("%.2f TB", bytes/1e12)
	}
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", bytes/1e9)
	}
	if bytes >= 1e6 {
		return fmt.Sprintf("%.1f MB", bytes/1e6)
	}
	return fmt.Sprintf("%.0f KB", math.Ceil(bytes/1e3))
}

func duration(span telemetry.Instant) string {
	switch seconds := span.Seconds(); {
	case seconds >= 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds >= 0.9995:
		return fmt.Sprintf("%.3g s", seconds)
	case seconds >= 0.0009995:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	default:
		return fmt.Sprintf("%.3g us", seconds*1e6)
	}
}
