package watch

import (
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

func liveMB() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / 1e6
}

// BenchmarkLarge has 1,024 switches and 32,768 hosts, each a source with probes and settings, and 1,000 jobs. It fills
// the history first, and times only the rounds, not the polls.
func BenchmarkLarge(b *testing.B) {
	const filling = 75
	defer debug.SetGCPercent(debug.SetGCPercent(GCPercent))
	r := newRig(b, largeFabric, func(o *Options) {
		o.Window = 68 * DefaultEvery
		withJobs(1000)(o)
	})
	r.step(filling)
	r.alpha["leaf0"] = -6
	began := time.Now()
	r.readSettings()
	checking := time.Since(began)
	r.storm()
	full := liveMB()
	var rounds time.Duration
	for b.Loop() {
		began = time.Now()
		r.askForJobs(b.Context()) // in every round, which is the worst case
		rounds += time.Since(began)
		r.step(1)
		rounds += r.view.Load().took
	}
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(rounds.Seconds()/float64(b.N), "s/round")
	b.ReportMetric(checking.Seconds(), "s/check")
	b.ReportMetric(full, "MB-before")
	b.ReportMetric(liveMB(), "MB-after")
	b.ReportMetric(float64(usage.Maxrss)*1024/1e6, "MB-peak-resident")
	v := r.view.Load()
	if len(v.Incidents) == 0 || v.Incidents[0].Culprit != "h5" || len(v.Incidents[0].Jobs) == 0 || len(r.verdict.Load().Findings) != 1 {
		b.Errorf("%+v, %+v", v.Incidents, r.verdict.Load())
	}
}
