package watch

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// meshQuery has everything for what is not chosen.
type meshQuery struct {
	priority int
	from, to int // podsets
	byPodset bool
}

const (
	everything = -1
	// worstPriority stands for that of each cell which loses most, so that a dead class does not hide among sound ones.
	worstPriority = -2
)

type matrix struct {
	By         string `json:"by"` // rack or podset
	Rows       []line `json:"rows"`
	Columns    []line `json:"columns"`
	Cells      []cell `json:"cells"`      // those that had probes
	Priorities []int  `json:"priorities"` // that are probed
}

type cell struct {
	Row         int     `json:"row"`
	Column      int     `json:"column"`
	Answered    float64 `json:"answered"`
	Lost        float64 `json:"lost"`
	RoundTripNs float64 `json:"round_trip_ns"`      // the mean of the answered
	Priority    *int    `json:"priority,omitempty"` // if the worst was asked for
}

func emptyMatrix() *matrix {
	return &matrix{By: "rack", Rows: []line{}, Columns: []line{}, Cells: []cell{}, Priorities: []int{}}
}

// probeSums are of some probes. The round trip is the sum over the answered.
type probeSums struct{ answered, lost, roundTripNs float32 }

func (s *probeSums) add(more probeSums) {
	s.answered += more.answered
	s.lost += more.lost
	s.roundTripNs += more.roundTripNs
}

func (s probeSums) isEmpty() bool { return s.answered+s.lost == 0 }

func (s probeSums) meanTrip() float64 { return float64(s.roundTripNs / cmp.Or(s.answered, 1)) }

func (s probeSums) isWorseThan(other probeSums) bool {
	loss := func(s probeSums) float32 { return s.lost / cmp.Or(s.answered+s.lost, 1) }
	return other.isEmpty() || cmp.Or(cmp.Compare(loss(s), loss(other)), cmp.Compare(s.meanTrip(), other.meanTrip())) > 0
}

// A probeTable has, for each priority that is probed, the sums of each row and column.
type probeTable [telemetry.WholePort + 1][]probeSums

func (t *probeTable) at(priority telemetry.Priority, place, places int) *probeSums {
	if t[priority] == nil {
		t[priority] = make([]probeSums, places)
	}
	return &t[priority][place]
}

func (t *probeTable) add(more *probeTable) {
	for priority, all := range more {
		for place, sums := range all {
			t.at(telemetry.Priority(priority), place, len(all)).add(sums)
		}
	}
}

func (t *probeTable) bytes() (total int) {
	const sumsBytes = 12
	for _, all := range t {
		total += len(all) * sumsBytes
	}
	return total
}

// A rackProbing is the probes from one rack to another.
type rackProbing struct {
	from, to int32
	priority telemetry.Priority
	probeSums
}

func (m *mesh) byRack(probes iter.Seq[diagnose.Probing]) iter.Seq[rackProbing] {
	return func(yield func(rackProbing) bool) {
		for p := range probes {
			sums := probeSums{float32(p.Answered), float32(p.Lost), float32(p.RoundTripNs)}
			between := rackProbing{m.rackOf[p.From], m.rackOf[p.To], p.Priority, sums}
			if between.from >= 0 && between.to >= 0 && !yield(between) {
				return
			}
		}
	}
}

func (m *mesh) isLarge() bool { return len(m.racks) > mostRacks }

// tabulate makes what the history keeps: the whole fabric's matrix, by rack, or by podset if it is large.
func (m *mesh) tabulate(probes iter.Seq[diagnose.Probing], into *probeTable) {
	for _, all := range into {
		clear(all)
	}
	lines, lineOf := m.side(everything, m.isLarge())
	for p := range m.byRack(probes) {
		into.at(p.priority, lineOf[p.from]*len(lines)+lineOf[p.to], len(lines)*len(lines)).add(p.probeSums)
	}
}

// replay undoes tabulate. A podset's probes are put down to its first rack.
func (m *mesh) replay(t *probeTable) iter.Seq[rackProbing] {
	lines := len(m.racks)
	rackOf := func(line int) int32 { return int32(line) }
	if m.isLarge() {
		lines = len(m.podsets)
		rackOf = func(line int) int32 { return int32(m.podsets[line].first) }
	}
	return func(yield func(rackProbing) bool) {
		for priority, all := range t {
			for place, sums := range all {
				p := rackProbing{rackOf(place / lines), rackOf(place % lines), telemetry.Priority(priority), sums}
				if !sums.isEmpty() && !yield(p) {
					return
				}
			}
		}
	}
}

// side has the lines of a matrix's side, and for each rack its line or a negative number.
func (m *mesh) side(chosen int, byPodset bool) (lines []line, lineOf []int) {
	lineOf = slices.Repeat([]int{-1}, len(m.racks))
	for i, rack := range m.racks {
		switch {
		case chosen != everything && rack.podset != chosen:
			continue
		case !byPodset:
			lines = append(lines, rack)
		case i == m.podsets[rack.podset].first:
			lines = append(lines, line{Podset: rack.Podset})
		}
		lineOf[i] = len(lines) - 1
	}
	return lines, lineOf
}

func (m *mesh) matrix(q meshQuery, probes iter.Seq[rackProbing]) *matrix {
	x := emptyMatrix()
	q.byPodset = q.byPodset || m.isLarge() && (q.from == everything || q.to == everything)
	if q.byPodset {
		x.By = "podset"
	}
	var rowOf, columnOf []int
	x.Rows, rowOf = m.side(q.from, q.byPodset)
	x.Columns, columnOf = m.side(q.to, q.byPodset)
	places := len(x.Rows) * len(x.Columns)
	var table probeTable
	var isProbed [telemetry.WholePort + 1]bool
	for p := range probes {
		isProbed[p.priority] = true
		if rowOf[p.from] >= 0 && columnOf[p.to] >= 0 {
			table.at(p.priority, rowOf[p.from]*len(x.Columns)+columnOf[p.to], places).add(p.probeSums)
		}
	}
	for place := range places {
		if sums, worst := table.choose(place, q.priority); !sums.isEmpty() {
			x.Cells = append(x.Cells, cell{
				place / len(x.Columns), place % len(x.Columns),
				float64(sums.answered), float64(sums.lost), sums.meanTrip(), worst,
			})
		}
	}
	for priority, is := range isProbed[:telemetry.WholePort] {
		if is {
			x.Priorities = append(x.Priorities, priority)
		}
	}
	return x
}

// choose takes one priority of a cell, all together, or the worst, which it then names.
func (t *probeTable) choose(place, wanted int) (sums probeSums, worst *int) {
	for priority, all := range t {
		switch {
		case all == nil || all[place].isEmpty():
		case wanted == everything || wanted == priority:
			sums.add(all[place])
		case wanted == worstPriority && all[place].isWorseThan(sums):
			sums = all[place]
			worst = new(priority)
		}
	}
	return sums, worst
}

func (w *Watcher) pingmesh(_ *view, q *query) *matrix { return w.matrixAt(q, everything) }

// pingmeshOfFrame is the same for the page, which may choose a frame.
func (w *Watcher) pingmeshOfFrame(_ *view, q *query) *matrix {
	return w.matrixAt(q, q.number("frame", everything, math.MaxInt32))
}

func (w *Watcher) matrixAt(q *query, serial int) *matrix {
	h := w.history
	var podsets []string
	for i := 0; h.mesh != nil && i < len(h.mesh.podsets); i++ {
		podsets = append(podsets, h.mesh.podsets[i].name)
	}
	asked := meshQuery{
		priority: worstPriority,
		byPodset: q.choice("by", "grouping", "rack", "podset") == 1,
		from:     q.choice("from", "podset", podsets...),
		to:       q.choice("to", "podset", podsets...),
	}
	if q.text("priority") != "worst" {
		asked.priority = q.number("priority", everything, int(telemetry.WholePort)-1)
	}
	if h.mesh == nil || q.status != 0 {
		return emptyMatrix()
	}
	if serial == everything {
		return w.latestMatrix(asked)
	}
	h.lock.RLock()
	defer h.lock.RUnlock()
	past := h.frameNumbered(max(serial, h.frames[0].Serial))
	if past == nil {
		return emptyMatrix()
	}
	asked.byPodset = asked.byPodset || h.mesh.isLarge()
	return h.mesh.matrix(asked, h.mesh.replay(&past.probes))
}

// latestMatrix holds the engine up once a round for each query, however many ask.
func (w *Watcher) latestMatrix(q meshQuery) *matrix {
	const mostKept = 16
	m := w.history.mesh
	round := w.view.Load().round
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.round != round || len(m.answers) > mostKept {
		m.round = round
		m.answers = map[meshQuery]*matrix{}
	}
	if m.answers[q] == nil {
		w.lock.Lock()
		defer w.lock.Unlock()
		m.answers[q] = m.matrix(q, m.byRack(w.engine.Probes()))
	}
	return m.answers[q]
}
