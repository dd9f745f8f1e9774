package watch

import (
	"bytes"
	"embed"
	"html/template"
	"math"
	"net/http"
	"slices"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/web"
)

//go:embed web
var embedded embed.FS

var pageFiles = web.Folder{Files: embedded, Name: "web"}

// scripts follow the shared ones in one module.
var scripts = []string{
	"client", "clock", "address", "incidents", "configuration", "lookup", "health", "livemap", "matrix", "plots", "ports",
	"timeline", "main",
}

// servePage serves a page that has no word of any device. Its script fetches those.
func servePage() http.HandlerFunc {
	assets := web.NewAssets(pageFiles.Text("watch.css"), pageFiles.Scripts(scripts...))
	var page bytes.Buffer
	layout := template.Must(template.New("page").Parse(pageFiles.Text("page.html")))
	if err := layout.Execute(&page, assets); err != nil {
		panic(err) // it has no input
	}
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Security-Policy",
			assets.Policy+"; connect-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'")
		out.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = out.Write(page.Bytes()) // the client has gone
	}
}

type drawing struct {
	Fabric web.MapData `json:"fabric"`
	Note   string      `json:"note"`
}

func (w *Watcher) drawing(*view, *query) *drawing {
	if w.picture == nil {
		return nil
	}
	return &drawing{web.MapDataOf(w.picture), web.MapNotes[w.picture.Detail]}
}

func (w *Watcher) frames(*view, *query) []frame {
	w.history.lock.RLock()
	defer w.history.lock.RUnlock()
	return slices.Clone(w.history.frames)
}

// A reading is of a gauge. web/livemap.js has the same order.
type reading [7]float32

const (
	meanLoad = iota
	mostPaused
	pausedPorts
	deepestQueue
	allDrops
	knownPorts
	downPorts
)

func (r *reading) add(s sample) {
	r[knownPorts]++
	r[meanLoad] += (s.load.value() - r[meanLoad]) / r[knownPorts]
	r[mostPaused] = max(r[mostPaused], s.paused.value())
	r[deepestQueue] = max(r[deepestQueue], s.queued.value())
	r[pausedPorts] += s.paused.value()
	r[allDrops] += s.drops.value()
	r[downPorts] += float32(s.flags & isDown)
}

// mapFrame is the map at some time, and where each incident is on it.
type mapFrame struct {
	Readings []reading            `json:"readings"`
	Places   map[int][]portGauges `json:"places"` // by incident
	// Affected are the cells of the hosts of the incident that was asked for, some of which only look idle.
	Affected []fabricmap.Gauge `json:"affected"`
}

func (w *Watcher) affectedCells(incident int) []fabricmap.Gauge {
	w.lock.Lock()
	hosts := w.engine.HostsOf(incident)
	w.lock.Unlock()
	cells := []fabricmap.Gauge{}
	for _, name := range hosts {
		if node, err := w.picture.Graph.Device(name); err == nil {
			cells = append(cells, w.picture.CellOf[node])
		}
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}

func (w *Watcher) mapFrame(v *view, q *query) (m mapFrame) {
	const mostPlaced = 50
	h := w.history
	serial := q.number("frame", everything, math.MaxInt32)
	incident := q.number("incident", everything, math.MaxInt32)
	if w.picture == nil {
		return m
	}
	m = mapFrame{make([]reading, w.picture.Gauges()), map[int][]portGauges{}, w.affectedCells(incident)}
	h.lock.RLock()
	defer h.lock.RUnlock()
	for id, s := range h.samplesAt(serial) {
		at := w.gaugesOf(graph.PortID(id))
		for _, gauge := range [...]fabricmap.Gauge{at.Cell, at.Link} {
			if gauge != fabricmap.NoGauge && s.rounds > 0 {
				m.Readings[gauge].add(s)
			}
		}
	}
	for _, i := range v.Incidents[:min(len(v.Incidents), mostPlaced)] {
		if node, err := w.picture.Graph.Device(i.Culprit); err == nil {
			m.Places[i.ID] = []portGauges{{w.picture.CellOf[node], fabricmap.NoGauge}}
		}
		for _, name := range i.Ports {
			if id, found := h.find(name); found {
				m.Places[i.ID] = append(m.Places[i.ID], w.gaugesOf(id))
			}
		}
	}
	return m
}
