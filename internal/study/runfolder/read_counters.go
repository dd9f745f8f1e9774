package runfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/monitor/simcounters"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// ReadRecording loads a folder's fabric, jobs, counters and probes, and not its findings.
func ReadRecording(dir string) (*simcounters.Recording, error) {
	if _, err := os.Stat(filepath.Join(dir, countersFile)); err != nil {
		return nil, cmp.Or(checkFolder(dir), error(problem.At(dir, 0, "has no %s", countersFile)))
	}
	s, err := scenario.Load(filepath.Join(dir, scenarioFile))
	if err != nil {
		return nil, err
	}
	recording, err := simcounters.New(s)
	if err != nil {
		return nil, err
	}
	if err := addJobs(recording, dir, s); err != nil {
		return nil, err
	}
	file, err := textfile.Read(filepath.Join(dir, countersFile))
	if err == nil {
		err = parseCounters(file, recording.AddSample)
	}
	if _, absent := os.Stat(filepath.Join(dir, probesFile)); err != nil || errors.Is(absent, fs.ErrNotExist) {
		return recording, err
	}
	if file, err = textfile.Read(filepath.Join(dir, probesFile)); err != nil {
		return nil, err
	}
	return recording, parseProbes(file, recording.AddProbe)
}

// addJobs takes from the summary where and when they ran.
func addJobs(recording *simcounters.Recording, dir string, s *scenario.Scenario) error {
	if !slices.ContainsFunc(s.Workload, func(item workload.Item) bool { return item.Job != nil }) {
		return nil
	}
	path := filepath.Join(dir, summaryFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) { // the counters are of use without it
		return nil
	}
	file, err := textfile.Read(path)
	if err != nil {
		return err
	}
	summary, err := parseSummary(file)
	if err != nil {
		return err
	}
	if err := recording.AddJobs(summary.Jobs); err != nil {
		return file.Errorf(0, "a job's hosts: %v", err)
	}
	return nil
}

func (r *record) whole(column string) int64 { return int64(r.number(column, true)) }

func (r *record) time(column string) units.Time {
	return units.Time(math.Round(min(r.number(column, false)*float64(units.Nanosecond), float64(units.Never/2))))
}

// columnsToRead are those that devices show, without the optional ones that a file lacks.
func columnsToRead(file textfile.File) []telemetry.Column {
	t, _ := table.Find(file, func(cells []string) bool { return hasCell(cells, "time_ns") })
	return slices.DeleteFunc(slices.Clone(telemetry.Columns), func(c telemetry.Column) bool {
		return !c.IsShown() || c.IsOptional && !hasCell(t.Header.Cells, c.Name)
	})
}

func hasCell(cells []string, name string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.EqualFold(cell, name) })
}

func parseCounters(file textfile.File, add func(sim.Sample) error) error {
	columns := columnsToRead(file)
	names := strings.Split("time_ns,device,port,priority,"+headerOf(columns), ",")
	return eachRecord(file, names, func(r *record) error {
		s := sim.Sample{
			At:   r.time("time_ns"),
			Lane: sim.Lane{Device: r.text("device"), Port: int(r.whole("port")), Priority: int(r.whole("priority"))},
		}
		for _, column := range columns {
			if column.IsTime {
				column.Set(&s.Counters, int64(r.time(column.Name)))
			} else {
				column.Set(&s.Counters, r.whole(column.Name))
			}
		}
		if r.err != nil {
			return r.err
		}
		return add(s)
	})
}

func parseProbes(file textfile.File, add func(sim.Probe) error) error {
	return eachRecord(
		file,
		[]string{"src", "dst", "dscp", "sent_ns", "settled_ns", "round_trip_ns", "status"},
		func(r *record) error {
			p := sim.Probe{
				Src:     r.text("src"),
				Dst:     r.text("dst"),
				DSCP:    int(r.whole("dscp")),
				Sent:    r.time("sent_ns"),
				Settled: r.time("settled_ns"),
				Status:  sim.ProbeStatus(strings.ToLower(r.text("status"))),
			}
			if !slices.Contains([]sim.ProbeStatus{sim.Answered, sim.Late, sim.Lost, sim.Pending}, p.Status) {
				return fmt.Errorf("status: %q is not answered, late, lost or pending", problem.Clip(r.text("status")))
			}
			if p.Status == sim.Answered {
				p.RoundTrip = r.time("round_trip_ns")
			}
			if r.err != nil {
				return r.err
			}
			return add(p)
		},
	)
}
