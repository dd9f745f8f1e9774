package cc

import (
	"math"

	"github.com/sluice/sluice/units"
)

// dcqcnNIC is DCQCN as NVIDIA's NICs run it. Unlike the paper's, it updates alpha and cuts the rate
// on fast timers of the sender. The defaults are the factory's, which are the same at every line
// rate (NVIDIA DOCA, "DCQCN CC Parameters").
func dcqcnNIC(p *Params) Algorithm {
	config := &dcqcnNICConfig{
		gain:       p.Fraction("g", 5.0/1024, "Gain of the congestion estimate alpha."),
		alphaTimer: p.period("alpha_timer", units.Microsecond, "Time between updates of alpha."),
		cutTimer: p.period("cut_timer", 4*units.Microsecond,
			"The rate is cut at the end of each such span that had a CNP."),
		increaseTimer: p.period("increase_timer", 300*units.Microsecond, "Time between rate increases."),
		byteCounter: p.Bytes("byte_counter", 32767*64*units.Byte,
			"Data between rate increases; 0B leaves them to the timer."),
		fastRecovery: p.Count("fast_recovery", 1, "Increases that only return toward the rate before the cut."),
		additive:     float64(p.Rate("rate_ai", 5*units.Mbps, "Additive step of the target rate.")),
		hyper:        float64(p.Rate("rate_hai", 50*units.Mbps, "Hyper step of the target rate.")),
		clampTarget: p.Bool("clamp_target", false,
			"Lower the target rate on every cut, not only on the first after an increase."),
		shortensGap: p.Bool("shorten_gap", true,
			"An increase also shortens the gap that is running between two packets."),
	}
	interval := p.Time("cnp_interval", 4*units.Microsecond, "A receiver sends a flow at most one CNP in this time.")
	floor := p.minRate(units.Mbps)
	window := p.window(noWindow)
	return Algorithm{
		CNPs: true, CNPInterval: interval, Marking: nicMarking, IgnoresAcks: window.kind == noWindow,
		New: func(flow Flow) Controller {
			return &dcqcnNICFlow{
				sender: newSender(flow, floor, window), config: config,
				nextCut: units.Never, nextIncrease: units.Never,
			}
		},
	}
}

// nicMarking is the curve that the HPCC paper gives DCQCN, scaled to the port's rate.
func nicMarking(port units.Rate) Marking {
	const publishedFor = 25 * units.Gbps
	return Marking{scaled(100*units.KB, publishedFor, port), scaled(400*units.KB, publishedFor, port), 0.2}
}

type dcqcnNICConfig struct {
	gain                                float64
	alphaTimer, cutTimer, increaseTimer units.Time
	byteCounter                         units.Bytes
	fastRecovery                        int
	additive, hyper                     float64
	clampTarget, shortensGap            bool
}

type dcqcnNICFlow struct {
	sender
	nextCut       units.Time // Never unless a CNP awaits its cut
	nextIncrease  units.Time // Never while at line rate
	config        *dcqcnNICConfig
	cutsFrom      units.Time // cuts fall on whole periods from here; zero before the first CNP
	nextAlpha     units.Time
	cnpInPeriod   bool // of the alpha timer
	target, alpha float64

	bytesSinceIncrease     units.Bytes
	timerStage, bytesStage int32 // increases of each kind since the last cut
}

func (f *dcqcnNICFlow) Sent(now units.Time, size units.Bytes) Limits {
	f.at(now)
	if f.nextIncrease == units.Never {
		return f.limits
	}
	if f.config.byteCounter > 0 {
		f.countBytes(size)
	}
	if f.config.shortensGap && f.bitsUntilIncrease(now) < 8*float64(size) {
		return Limits{Rate: f.meanRate(now, size), Window: f.limits.Window}
	}
	return f.limits
}

func (f *dcqcnNICFlow) Acked(now units.Time, _ *Ack) Limits { return f.at(now) }

func (f *dcqcnNICFlow) Notified(now units.Time) Limits {
	f.at(now)
	if f.cutsFrom == 0 {
		f.cutsFrom = now + units.Nanosecond // which puts each cut just after an update of alpha
		f.nextAlpha = now + f.config.alphaTimer
		f.alpha = 1
		f.target = f.rate
	} else {
		f.updateAlpha(now)
		f.cnpInPeriod = true
	}
	if f.nextCut == units.Never {
		period := f.config.cutTimer
		f.nextCut = f.cutsFrom + (max(0, now-f.cutsFrom)/period+1)*period
	}
	return f.limits
}

// at runs the timers that have fallen due.
func (f *dcqcnNICFlow) at(now units.Time) Limits {
	for min(f.nextCut, f.nextIncrease) <= now {
		if f.nextCut <= f.nextIncrease {
			f.cut()
		} else {
			f.increaseByTimer()
		}
	}
	return f.limits
}

func (f *dcqcnNICFlow) bitsUntilIncrease(now units.Time) float64 {
	return float64(f.rate * (f.nextIncrease - now).Seconds())
}

// meanRate is the rate at which a packet is paced, if no CNP comes and the timer raises the rate
// before the next one may go. A rate limiter earns credit at the rate of the moment. Without that, a
// packet sent at the floor of 1 Mb/s would silence its flow for a hundred of the timer's periods.
func (f *dcqcnNICFlow) meanRate(now units.Time, size units.Bytes) units.Rate {
	future := *f
	bits := float64(8 * size)
	owed := bits
	at := now
	for future.nextIncrease != units.Never && future.bitsUntilIncrease(at) < owed {
		owed -= future.bitsUntilIncrease(at)
		at = future.nextIncrease
		future.at(at)
	}
	return units.Rate(bits / ((at - now).Seconds() + owed/future.rate))
}

func (f *dcqcnNICFlow) updateAlpha(now units.Time) {
	if now < f.nextAlpha {
		return
	}
	periods := (now-f.nextAlpha)/f.config.alphaTimer + 1
	f.nextAlpha += periods * f.config.alphaTimer
	keep := 1 - f.config.gain
	f.alpha = float64(f.alpha * keep)
	if f.cnpInPeriod {
		f.alpha += f.config.gain
		f.cnpInPeriod = false
	}
	f.alpha *= math.Pow(keep, float64(periods-1))
}

func (f *dcqcnNICFlow) cut() {
	f.updateAlpha(f.nextCut)
	if f.timerStage > 0 || f.bytesStage > 0 || f.config.clampTarget {
		f.target = f.rate
	}
	f.setRate(f.rate * (1 - float64(f.alpha/2)))
	f.timerStage = 0
	f.bytesStage = 0
	f.bytesSinceIncrease = 0
	f.nextIncrease = f.nextCut + f.config.increaseTimer
	f.nextCut = units.Never
}

func (f *dcqcnNICFlow) countBytes(size units.Bytes) {
	f.bytesSinceIncrease += size
	for f.bytesSinceIncrease >= f.config.byteCounter && f.nextIncrease != units.Never {
		f.bytesSinceIncrease -= f.config.byteCounter
		f.increase()
		f.bytesStage++
	}
}

func (f *dcqcnNICFlow) increaseByTimer() {
	f.nextIncrease += f.config.increaseTimer
	f.increase()
	f.timerStage++
}

// increase leaves fast recovery once the timer or the byte counter has counted its stages, and
// takes hyper steps once both have gone beyond them.
func (f *dcqcnNICFlow) increase() {
	slower := min(f.timerStage, f.bytesStage)
	if f.config.byteCounter == 0 {
		slower = f.timerStage
	}
	switch {
	case int(slower) > f.config.fastRecovery:
		f.target += f.config.hyper
	case int(max(f.timerStage, f.bytesStage)) >= f.config.fastRecovery:
		f.target += f.config.additive
	}
	f.target = min(f.target, f.line)
	f.approach(f.target)
	if f.rate == f.line {
		f.nextIncrease = units.Never
	}
}
