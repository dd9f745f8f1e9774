package watch

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/finding"
)

type portStatus struct {
	Name     string    `json:"name"`
	Peer     string    `json:"peer,omitempty"`
	Activity *activity `json:"activity"`
}

// portStatus needs the history's lock.
func (w *Watcher) portStatus(samples []sample, id graph.PortID) portStatus {
	p := portStatus{Name: w.history.names[id].String(), Activity: sampleIn(samples, id).activity()}
	if g := w.options.Cabling.Graph; g != nil && int(id) < len(g.Ports) {
		p.Peer = w.history.names[g.Ports[id].Peer].String()
	}
	return p
}

func (w *Watcher) ports(v *view, q *query) page[portStatus] {
	return w.listPorts(v, q, everything, everything)
}

// portsOnMap is the same for the page, which may choose a frame and a part of the map.
func (w *Watcher) portsOnMap(v *view, q *query) page[portStatus] {
	return w.listPorts(v, q, q.number("frame", everything, math.MaxInt32), q.number("gauge", everything, math.MaxInt32))
}

// blamed ranks the paused and pausing ports of the gravest incident, the nearest to its culprit highest. It needs the
// history's lock.
func (w *Watcher) blamed(v *view, samples []sample) map[graph.PortID]int {
	if len(v.Incidents) == 0 || v.Incidents[0].Severity == finding.Info {
		return nil
	}
	ranks := map[graph.PortID]int{}
	names := v.Incidents[0].Ports
	for i, name := range names {
		if id, found := w.history.find(name); found && (sampleIn(samples, id).isPaused() || sampleIn(samples, id).isPausing()) {
			ranks[id] = len(names) - i
		}
	}
	return ranks
}

// A fit is how well a port's name answers a search.
type fit int

const (
	noFit fit = iota
	partOfName
	wholeDevice
	wholeName
)

// fitOf takes the text in lower case.
func fitOf(name portName, text string) fit {
	if text == "" {
		return partOfName
	}
	whole := strings.ToLower(name.String())
	machine, _, _ := strings.Cut(name.device, " ")
	switch {
	case !strings.Contains(whole, text):
		return noFit
	case whole == text:
		return wholeName
	case strings.EqualFold(name.device, text) || nodelist.ShortName(machine) == text:
		return wholeDevice
	}
	return partOfName
}

func (w *Watcher) portsOfJob(id string) map[graph.PortID]bool {
	ports := map[graph.PortID]bool{}
	if id == "" || w.options.Jobs == nil {
		return ports
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, port := range w.engine.PortsOfJob(id) {
		ports[port] = true
	}
	return ports
}

// listPorts has the exact matches first, and then those in most trouble. In a storm many are paused all the time, and
// its source leads them. A job's ID matches the ports of its hosts.
func (w *Watcher) listPorts(v *view, q *query, serial, gauge int) page[portStatus] {
	h := w.history
	ofJob := w.portsOfJob(q.text("match"))
	text := strings.ToLower(q.text("match"))
	h.lock.RLock()
	defer h.lock.RUnlock()
	type ranked struct {
		id      graph.PortID
		fit     fit
		blame   int
		trouble float32
	}
	var all []ranked
	samples := h.samplesAt(serial)
	blamed := w.blamed(v, samples)
	for i, name := range h.names {
		id := graph.PortID(i)
		if at := w.gaugesOf(id); gauge != everything && int(at.Cell) != gauge && int(at.Link) != gauge {
			continue
		}
		own := fitOf(name, text)
		if ofJob[id] {
			own = wholeDevice
		}
		if own != noFit {
			all = append(all, ranked{id, own, blamed[id], sampleIn(samples, id).trouble(i < h.hostPorts)})
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.fit, a.fit), b.blame-a.blame, cmp.Compare(b.trouble, a.trouble), cmp.Compare(a.id, b.id))
	})
	chosen := pageOf(q, all)
	list := page[portStatus]{chosen.Total, chosen.Offset, []portStatus{}}
	for _, port := range chosen.Items {
		list.Items = append(list.Items, w.portStatus(samples, port.id))
	}
	return list
}

// portGauges are the parts of the map that show a port.
type portGauges struct {
	Cell fabricmap.Gauge `json:"cell"`
	Link fabricmap.Gauge `json:"link"`
}

var offTheMap = portGauges{fabricmap.NoGauge, fabricmap.NoGauge}

func (w *Watcher) gaugesOf(id graph.PortID) portGauges {
	if m := w.picture; m != nil && int(id) < len(m.Graph.Ports) {
		return portGauges{m.CellOf[m.Graph.Ports[id].Node], m.DirectionOf[id]}
	}
	return offTheMap
}

type portHistory struct {
	portStatus
	Frames []portFrame `json:"frames"`
}

type portFrame struct {
	Start    telemetry.Instant `json:"start_ns"`
	End      telemetry.Instant `json:"end_ns"`
	Activity *activity         `json:"activity"`
}

func (w *Watcher) portHistory(_ *view, q *query) (p portHistory) {
	h := w.history
	name := q.text("port")
	h.lock.RLock()
	defer h.lock.RUnlock()
	id, found := h.find(name)
	if !found {
		q.refuse(http.StatusNotFound, "there is no port %q; /api/v1/ports lists them", problem.Clip(name))
		return p
	}
	p.portStatus = w.portStatus(h.latest, id)
	for _, f := range h.frames {
		p.Frames = append(p.Frames, portFrame{f.Start, f.End, sampleIn(f.samples, id).activity()})
	}
	return p
}
