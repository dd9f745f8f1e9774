package watch

import (
	"math"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// A float16 is a number from zero up in 16 bits, good to one part in 500: a float32 without its sign and its last bits.
type float16 uint16

// droppedBits are the last of a float32's mantissa.
const droppedBits = 15

func float16Of(value float64) float16 {
	if !(value > 0) { // or no number
		return 0
	}
	const largest = 1e30 // far enough from infinity that rounding cannot reach it
	const half = 1 << (droppedBits - 1)
	bits := math.Float32bits(float32(min(value, largest)))
	return float16((bits + half) >> droppedBits)
}

func (s float16) value() float32 { return math.Float32frombits(uint32(s) << droppedBits) }

// A sample is a port over some rounds: its mean load, and the worst of all else.
type sample struct {
	load, paused, queued, pauseFrames, marks, drops, errors float16

	inflow

	rounds uint8 // in which it was known
	flags  uint8
}

// An inflow is the other direction of the port's link, which the port itself pauses.
type inflow struct{ loadIn, pausing, pauseFramesSent float16 }

func (s *sample) setInflow(from sample) {
	s.inflow = inflow{from.load, from.paused, from.pauseFrames}
	if from.flags&pausedIsBound != 0 {
		s.flags |= pausingIsBound
	}
}

const sampleBytes = 22

const (
	isDown = 1 << iota
	pausedIsBound
	hasQueued
	hasMarks
	hasDrops
	hasErrors
	pausingIsBound
)

// optionalCounters are those that a port may lack, with the flag that says that it has one.
var optionalCounters = []struct {
	counter telemetry.Counter
	flag    uint8
}{
	{telemetry.QueuedBytes, hasQueued},
	{telemetry.Marks, hasMarks},
	{telemetry.EgressDrops, hasDrops},
	{telemetry.CRCErrors, hasErrors},
}

func sampleOf(a diagnose.Activity) sample {
	if !a.Known {
		return sample{}
	}
	s := sample{
		load:        float16Of(a.Load),
		paused:      float16Of(a.Paused),
		queued:      float16Of(a.QueuedBytes),
		pauseFrames: float16Of(a.PauseFrames),
		marks:       float16Of(a.Marks),
		drops:       float16Of(a.Drops),
		errors:      float16Of(a.Errors),
		rounds:      1,
	}
	if a.IsDown {
		s.flags |= isDown
	}
	if a.PausedIsBound {
		s.flags |= pausedIsBound
	}
	for _, optional := range optionalCounters {
		if !a.Lacks.Has(optional.counter) {
			s.flags |= optional.flag
		}
	}
	return s
}

// add takes one round.
func (s *sample) add(next sample) {
	if next.rounds == 0 {
		return
	}
	rounds := float64(s.rounds)
	mean := func(so, more float16) float16 {
		return float16Of((float64(rounds*float64(so.value())) + float64(more.value())) / (rounds + 1))
	}
	s.load = mean(s.load, next.load)
	s.loadIn = mean(s.loadIn, next.loadIn)
	s.pausing = max(s.pausing, next.pausing)
	s.pauseFramesSent = max(s.pauseFramesSent, next.pauseFramesSent)
	s.paused = max(s.paused, next.paused)
	s.queued = max(s.queued, next.queued)
	s.pauseFrames = max(s.pauseFrames, next.pauseFrames)
	s.marks = max(s.marks, next.marks)
	s.drops = max(s.drops, next.drops)
	s.errors = max(s.errors, next.errors)
	s.rounds = min(s.rounds, math.MaxUint8-1) + 1
	s.flags |= next.flags
}

// pausedFrom is the share of the time from which a port counts as paused. The map has the same.
const pausedFrom = 0.05

func (s sample) isPaused() bool { return s.paused.value() >= pausedFrom }

func (s sample) isPausing() bool { return s.pausing.value() >= pausedFrom }

// trouble orders ports: hosts that pause, which is their own doing; ports that are paused or pass pauses on; those that
// lose packets or are down; and then the busy.
func (s sample) trouble(isOfHost bool) float32 {
	const grade = 1000
	score := float32(min(1, s.rounds)) + max(s.load.value(), s.loadIn.value())
	if s.drops > 0 || s.errors > 0 || s.flags&isDown != 0 {
		score += grade
	}
	switch {
	case s.isPausing() && isOfHost:
		score += grade * (4 + s.pausing.value())
	case s.isPaused():
		score += grade * (1 + s.paused.value())
	case s.isPausing():
		score += grade * s.pausing.value()
	}
	return score
}

// activity is a sample in the API.
type activity struct {
	Load          float32  `json:"load"`
	Paused        float32  `json:"paused"`
	PausedIsBound bool     `json:"paused_is_bound"`
	QueuedBytes   *float32 `json:"queued_bytes"`
	PauseFrames   float32  `json:"pause_frames_per_second"`
	Marks         *float32 `json:"marks_per_second"`
	Drops         *float32 `json:"drops_per_second"`
	Errors        *float32 `json:"errors_per_second"`
	Down          bool     `json:"down"`

	// These are of the direction in which the port receives.
	LoadIn          float32 `json:"load_in"`
	Pausing         float32 `json:"pausing"`
	PausingIsBound  bool    `json:"pausing_is_bound"`
	PauseFramesSent float32 `json:"pause_frames_sent_per_second"`
}

// activity is nil if nothing was known.
func (s sample) activity() *activity {
	if s.rounds == 0 {
		return nil
	}
	given := func(flag uint8, value float16) *float32 {
		if s.flags&flag == 0 {
			return nil
		}
		return new(value.value())
	}
	return &activity{
		Load:          s.load.value(),
		Paused:        s.paused.value(),
		PausedIsBound: s.flags&pausedIsBound != 0,
		QueuedBytes:   given(hasQueued, s.queued),
		PauseFrames:   s.pauseFrames.value(),
		Marks:         given(hasMarks, s.marks),
		Drops:         given(hasDrops, s.drops),
		Errors:        given(hasErrors, s.errors),
		Down:          s.flags&isDown != 0,

		LoadIn:          s.loadIn.value(),
		Pausing:         s.pausing.value(),
		PausingIsBound:  s.flags&pausingIsBound != 0,
		PauseFramesSent: s.pauseFramesSent.value(),
	}
}
