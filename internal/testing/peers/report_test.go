//go:build integration && linux

package peers

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/report"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/sim"
)

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// fillFolder does the work of sluice sim --out on one thread, and returns its CPU time.
func fillFolder(b *testing.B, request load.Request, dir string, withReport bool) float64 {
	runtime.GC()
	began := cpuSeconds(b)
	input, err := load.Load(request)
	if err != nil {
		b.Fatal(err)
	}
	var frames *sim.Timeline
	if withReport {
		frames = &sim.Timeline{}
	}
	result, err := sim.Run(b.Context(), input.Scenario, sim.Options{Threads: 1, Sample: true, Timeline: frames})
	if err != nil {
		b.Fatal(err)
	}
	var page runfolder.Report = noReport{}
	if withReport {
		page = report.RunPage(report.Run{Result: result, Timeline: frames})
	}
	var batch outfile.Batch
	if err := runfolder.Write(&batch, dir, result, page); err != nil {
		b.Fatal(err)
	}
	if err := batch.Commit(); err != nil {
		b.Fatal(err)
	}
	return cpuSeconds(b) - began
}

// BenchmarkReport runs each case without, with, with and without its report, so that a drift in the
// machine's load cancels out, and gives the median of the rounds.
func BenchmarkReport(b *testing.B) {
	for _, name := range []string{"fat320_dcqcn", "perm1024", "perm8192"} {
		b.Run(name, func(b *testing.B) {
			request := load.Request{Compat: "hpcc", Warn: func(*problem.Problem) {}}
			if name == "fat320_dcqcn" {
				request.Path = ns3Case(b, name)[0]
			} else {
				request.Compat, request.Path, request.Topology = "htsim", data(b, "htsim", name, "flows.cm"), data(b, "htsim", name, "fat_tree.topo")
			}
			with := b.TempDir()
			without := b.TempDir()
			var plain, added []float64
			for b.Loop() {
				before := fillFolder(b, request, without, false)
				both := fillFolder(b, request, with, true) + fillFolder(b, request, with, true)
				neither := before + fillFolder(b, request, without, false)
				plain = append(plain, neither/2)
				added = append(added, 100*(both/neither-1))
			}
			page, err := os.Stat(filepath.Join(with, "report.html"))
			if err != nil {
				b.Fatal(err)
			}
			b.Logf("added, by round: %.1f", added)
			b.ReportMetric(median(plain), "s-without")
			b.ReportMetric(median(added), "%-added")
			b.ReportMetric(float64(page.Size())/1e6, "MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

type noReport struct{}

func (noReport) WriteHTML(io.Writer) error  { return nil }
func (noReport) WritePlots(io.Writer) error { return nil }
