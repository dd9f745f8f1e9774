package watch

import (
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// A window that would take more than these keeps its length, and has several rounds in a frame.
const (
	historyBytes = 96 << 20
	mostFrames   = 600
)

// history is every port over the recent rounds.
type history struct {
	hostPorts      int // which come first; none without cabling
	cabled         []graph.Port
	mesh           *mesh      // nil without one
	probes         probeTable // of the round that is being recorded
	window, budget int        // in rounds, and in bytes
	incoming       []sample

	lock   sync.RWMutex // of what follows
	names  []portName
	byName map[portName]graph.PortID
	latest []sample
	frames []frame // the oldest first; the last may be filling
}

type portName struct{ device, port string }

func (n portName) String() string { return n.device + ":" + n.port }

type frame struct {
	Serial int               `json:"serial"`
	Start  telemetry.Instant `json:"start_ns"`
	End    telemetry.Instant `json:"end_ns"`
	totals

	rounds  int
	samples []sample
	probes  probeTable
}

// totals are of the whole fabric, and of a frame's worst round.
type totals struct {
	PortsPaused     int `json:"ports_paused"`
	HostPortsPaused int `json:"host_ports_paused"`
	// These are nil if no port gave the counter, since zero would say that nothing was lost.
	Drops  *float64 `json:"drops_per_second"`
	Errors *float64 `json:"errors_per_second"`
}

// higher is the greater of two rates, or the one that is known.
func higher(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func newHistory(g *graph.Graph, window, budget int) *history {
	h := &history{window: max(1, window), budget: budget, byName: map[portName]graph.PortID{}}
	if g != nil {
		h.hostPorts = g.HostPorts()
		h.cabled = g.Ports
		h.mesh = newMesh(g)
	}
	return h
}

// read takes what record needs of the engine. Only rounds call the two, so they read the names without the lock.
func (h *history) read(e *diagnose.Engine) {
	h.incoming = h.incoming[:0]
	for id, parts := range e.Ports() {
		if name := (portName{parts[0], parts[1]}); int(id) == len(h.names) || h.names[id] != name {
			h.name(id, name)
		}
		h.incoming = append(h.incoming, sampleOf(e.Activity(id)))
	}
	for id := range h.incoming {
		if id < len(h.cabled) {
			h.incoming[id].setInflow(h.incoming[h.cabled[id].Peer])
		} else {
			h.incoming[id].setInflow(sampleOf(e.Inflow(graph.PortID(id))))
		}
	}
	if h.mesh != nil {
		h.mesh.tabulate(e.Probes(), &h.probes)
	}
}

func (h *history) name(id graph.PortID, name portName) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if int(id) == len(h.names) {
		h.names = append(h.names, name)
	}
	delete(h.byName, h.names[id])
	h.names[id] = name
	h.byName[name] = id
}

func (h *history) record(now telemetry.Instant) (t totals) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.latest, h.incoming = h.incoming, h.latest
	f := h.frameToFill(now)
	var drops, errors float64
	var given uint8 // the flags of all ports
	for id, s := range h.latest {
		f.samples[id].add(s)
		drops += float64(s.drops.value())
		errors += float64(s.errors.value())
		given |= s.flags
		if s.isPaused() {
			t.PortsPaused++
			if id < h.hostPorts {
				t.HostPortsPaused++
			}
		}
	}
	if given&hasDrops != 0 {
		t.Drops = &drops
	}
	if given&hasErrors != 0 {
		t.Errors = &errors
	}
	f.probes.add(&h.probes)
	f.End = max(f.End, now)
	f.rounds++
	f.totals = totals{
		max(f.PortsPaused, t.PortsPaused),
		max(f.HostPortsPaused, t.HostPortsPaused),
		higher(f.Drops, t.Drops),
		higher(f.Errors, t.Errors),
	}
	return t
}

func (h *history) frameToFill(now telemetry.Instant) *frame {
	ports := len(h.latest)
	room := max(2, min(mostFrames, h.budget/max(1, ports*sampleBytes+h.probes.bytes())))
	next := frame{Start: now, End: now}
	if len(h.frames) > 0 {
		last := &h.frames[len(h.frames)-1]
		if last.rounds*(room-1) < h.window {
			last.samples = resized(last.samples, ports)
			return last
		}
		next.Serial = last.Serial + 1
		next.Start = last.End
		next.End = last.End
	}
	rounds := 0
	for i := range h.frames {
		rounds += h.frames[i].rounds
	}
	for len(h.frames) >= room || len(h.frames) > 0 && rounds-h.frames[0].rounds >= h.window {
		rounds -= h.frames[0].rounds
		next.samples = h.frames[0].samples
		h.frames = slices.Delete(h.frames, 0, 1)
	}
	clear(next.samples)
	next.samples = resized(next.samples, ports)
	h.frames = append(h.frames, next)
	return &h.frames[len(h.frames)-1]
}

// resized leaves no spare capacity, as append would.
func resized(samples []sample, ports int) []sample {
	if len(samples) == ports {
		return samples
	}
	longer := make([]sample, ports)
	copy(longer, samples)
	return longer
}

// sampleIn allows for a port that came after the frame.
func sampleIn(samples []sample, id graph.PortID) sample {
	if int(id) < len(samples) {
		return samples[id]
	}
	return sample{}
}

// frameNumbered is nil if there is no such frame. It needs the lock, as do samplesAt and find.
func (h *history) frameNumbered(serial int) *frame {
	if i := serial - h.frames[0].Serial; i >= 0 && i < len(h.frames) {
		return &h.frames[i]
	}
	return nil
}

// samplesAt are those of a frame, or the latest for everything. A frame that has just left the window gives way to the
// oldest that is left.
func (h *history) samplesAt(serial int) []sample {
	if f := h.frameNumbered(max(serial, h.frames[0].Serial)); f != nil && serial != everything {
		return f.samples
	}
	return h.latest
}

// find takes device:port, of which either may have colons.
func (h *history) find(name string) (graph.PortID, bool) {
	for i := range len(name) {
		if name[i] != ':' {
			continue
		}
		if id, found := h.byName[portName{name[:i], name[i+1:]}]; found {
			return id, true
		}
	}
	return 0, false
}
