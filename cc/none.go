package cc

// none sends at line rate whatever happens, and leaves congestion to PFC or to drops.
func none(p *Params) Algorithm {
	window := p.window(noWindow)
	return Algorithm{IgnoresAcks: window.kind == noWindow, New: func(flow Flow) Controller {
		s := newSender(flow, 0, window)
		return &s
	}}
}
