// Package simulate does one run with its files: the run folder, a capture, and those of HPCC's simulator.
package simulate

import (
	"bufio"
	"context"
	"errors"
	"path/filepath"

	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/format/hpcc"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/study/runfolder"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

// Request is a scenario, and what is wanted of its run.
type Request struct {
	load.Input
	Threads  int
	Out      string // the run folder; empty for none
	Capture  Capture
	Trace    sim.Trace   // without its callbacks; the zero value asks for none
	Tests    []nccl.Test // to set beside the jobs
	Estimate func(sim.Estimate)
	Progress func(sim.Progress)
	Warn     func(string)

	VerifyHops float64 // as in sim.Options
}

// Run is a run that has ended or was interrupted. Its files are not in place until they are saved and committed.
type Run struct {
	*sim.Result
	Timeline *sim.Timeline // nil without a run folder
	Batch    outfile.Batch // is Partial if the run was interrupted
	Capture  Capture

	out    string
	tests  []nccl.Test
	fct    *bufio.Writer
	traces runfolder.Traces
	undo   func()
}

// Do refuses before the work if a file cannot be written. Unless it fails, the caller must Close the run.
func Do(ctx context.Context, request Request) (_ *Run, err error) {
	r := &Run{Capture: request.Capture, out: request.Out, tests: request.Tests, undo: func() {}}
	if r.out != "" {
		if r.undo, err = runfolder.Prepare(r.out, request.Scenario); err != nil {
			return nil, err
		}
	}
	if err := r.simulate(ctx, request); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) simulate(ctx context.Context, request Request) error {
	options := sim.Options{
		Threads:    request.Threads,
		VerifyHops: request.VerifyHops,
		Sample:     r.out != "",
		OnEstimate: request.Estimate,
		Progress:   request.Progress,
		OnWarning:  request.Warn,
	}
	pfc, err := r.createHPCCFiles(request.Input)
	if err != nil {
		return err
	}
	if pfc != nil {
		options.OnPause = func(p sim.Pause) { hpcc.WritePause(pfc, p) }
	}
	if options.Capture, err = r.Capture.begin(&r.Batch, r.out); err != nil {
		return err
	}
	if options.Trace, err = r.beginTraces(request.Trace); err != nil {
		return err
	}
	if r.out != "" {
		r.Timeline = &sim.Timeline{}
		options.Timeline = r.Timeline
	}
	r.Result, err = sim.Run(ctx, request.Scenario, options)
	if r.Result == nil {
		return err
	}
	r.Batch.Partial = err != nil
	return nil
}

// beginTraces creates their files, if any was asked for.
func (r *Run) beginTraces(request sim.Trace) (_ *sim.Trace, err error) {
	isAsked := len(request.Flows)+len(request.Ports) > 0
	switch {
	case !isAsked && request.Every != 0:
		return nil, errors.New("--trace-every needs --trace-flows or --trace-port")
	case !isAsked:
		return nil, nil
	case r.out == "":
		return nil, errors.New("traces are written to the run folder, so they need --out")
	}
	r.traces, err = runfolder.BeginTraces(&r.Batch, r.out, &request)
	return &request, err
}

// createHPCCFiles begins fct.txt and pfc.txt, if the run stands in for HPCC's simulator.
func (r *Run) createHPCCFiles(input load.Input) (pfc *bufio.Writer, err error) {
	var paths hpcc.Outputs
	kind := outfile.HPCCOutput
	switch {
	case input.Compat != scenario.CompatHPCC:
	case r.out != "":
		kind = outfile.Run
		paths = hpcc.Outputs{FCT: filepath.Join(r.out, runfolder.FCTFile), PFC: filepath.Join(r.out, runfolder.PFCFile)}
	case input.HPCC != nil:
		paths = *input.HPCC
	}
	if paths.FCT != "" {
		r.fct, err = r.Batch.Create(kind, paths.FCT)
	}
	if paths.PFC != "" && err == nil {
		pfc, err = r.Batch.Create(kind, paths.PFC)
	}
	return pfc, err
}

// Save writes the results into the batch. It makes the report only for a run folder.
func (r *Run) Save(makeReport func() runfolder.Report) error {
	if r.fct != nil {
		hpcc.WriteFCT(r.fct, r.Result)
	}
	if r.out == "" {
		return nil
	}
	if err := r.traces.Flush(); err != nil {
		return err
	}
	return runfolder.Write(&r.Batch, r.out, r.Result, makeReport(), r.tests...)
}

// Close removes what was not committed.
func (r *Run) Close() {
	r.Batch.Discard()
	r.undo()
}
