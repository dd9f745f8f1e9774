package cc

import (
	"math"

	"github.com/sluice/sluice/units"
)

// dcqcn follows Zhu et al., "Congestion Control for Large-Scale RDMA Deployments" (SIGCOMM 2015).
// Its defaults are the paper's, with the steps and thresholds scaled from 40G.
func dcqcn(p *Params) Algorithm {
	const publishedFor = 40 * units.Gbps
	config := &dcqcnConfig{
		gain: p.Fraction("g", 1.0/256, "Gain of the congestion estimate alpha."),
		alphaTimer: p.period("alpha_timer", 55*units.Microsecond,
			"Alpha decays after each such span without a CNP."),
		increaseTimer: p.period("increase_timer", 55*units.Microsecond, "Time between rate increases."),
		byteCounter:   p.Bytes("byte_counter", 10*units.MB, "Data between rate increases."),
		fastRecovery:  p.Count("fast_recovery", 5, "Increases that only return toward the rate before the cut."),
		additive: float64(p.Rate("rate_ai", scaled(40*units.Mbps, publishedFor, p.LineRate()),
			"Additive step of the target rate; 40Mbps for each 40G.")),
		hyper: float64(p.Rate("rate_hai", scaled(200*units.Mbps, publishedFor, p.LineRate()),
			"Hyper step of the target rate; 200Mbps for each 40G.")),
	}
	p.Require(config.byteCounter > 0, "byte_counter", "must not be zero")
	interval := p.Time("cnp_interval", 50*units.Microsecond, "A receiver sends a flow at most one CNP in this time.")
	floor := p.minRate(usualFloor)
	window := p.window(noWindow)
	return Algorithm{
		CNPs: true, CNPInterval: interval, IgnoresAcks: window.kind == noWindow,
		Marking: func(port units.Rate) Marking {
			return Marking{scaled(5*units.KB, publishedFor, port), scaled(200*units.KB, publishedFor, port), 0.01}
		},
		New: func(flow Flow) Controller {
			return &dcqcnFlow{
				sender:       newSender(flow, floor, window),
				config:       config,
				alpha:        1,
				lastCNP:      units.Never,
				nextIncrease: units.Never,
			}
		},
	}
}

type dcqcnConfig struct {
	gain                      float64
	alphaTimer, increaseTimer units.Time
	byteCounter               units.Bytes
	fastRecovery              int
	additive, hyper           float64
}

type dcqcnFlow struct {
	sender
	config                 *dcqcnConfig
	target, alpha          float64
	lastCNP                units.Time
	nextIncrease           units.Time // Never while at line rate
	bytesSinceIncrease     units.Bytes
	timerStage, bytesStage int
}

func (f *dcqcnFlow) Sent(now units.Time, size units.Bytes) Limits {
	f.catchUp(now)
	if f.nextIncrease != units.Never {
		f.bytesSinceIncrease += size
		if f.bytesSinceIncrease >= f.config.byteCounter {
			f.bytesSinceIncrease = 0
			f.bytesStage++
			f.increase()
		}
	}
	return f.limits
}

func (f *dcqcnFlow) Acked(now units.Time, _ *Ack) Limits {
	f.catchUp(now)
	return f.limits
}

func (f *dcqcnFlow) Notified(now units.Time) Limits {
	f.catchUp(now)
	gain := f.config.gain
	if f.lastCNP != units.Never {
		f.alpha *= math.Pow(1-gain, float64((now-f.lastCNP)/f.config.alphaTimer))
	}
	f.target = f.rate
	f.setRate(f.rate * (1 - float64(f.alpha/2)))
	f.alpha = float64((1-gain)*f.alpha) + gain
	f.lastCNP = now
	f.nextIncrease = now + f.config.increaseTimer
	f.bytesSinceIncrease = 0
	f.timerStage = 0
	f.bytesStage = 0
	return f.limits
}

func (f *dcqcnFlow) catchUp(now units.Time) {
	for f.nextIncrease <= now {
		f.nextIncrease += f.config.increaseTimer
		f.timerStage++
		f.increase()
	}
}

func (f *dcqcnFlow) increase() {
	threshold := f.config.fastRecovery
	switch least := min(f.timerStage, f.bytesStage); {
	case max(f.timerStage, f.bytesStage) < threshold:
	case least > threshold:
		f.target += float64(f.config.hyper * float64(least-threshold+1))
	default:
		f.target += f.config.additive
	}
	f.target = min(f.target, f.line)
	f.approach(f.target)
	if f.rate == f.line {
		f.nextIncrease = units.Never
	}
}
