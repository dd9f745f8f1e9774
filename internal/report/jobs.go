package report

import (
	"fmt"
	"strconv"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/sim"
)

// The terminal and the page say these of a job in the same words.

// collectivesListed has room for the usual sweep of nccl-tests, from 8 B to 16 GiB.
const collectivesListed = 40

// kind is the rows that one program of nccl-tests would print together.
type kind struct {
	collective, algorithm, group string
	ranks                        int
}

func kindOf(c *sim.Collective) kind {
	if c.Chosen {
		return kind{c.Collective, "", c.Group, c.Ranks}
	}
	return kind{c.Collective, c.Algorithm, c.Group, c.Ranks}
}

func (k kind) name() string {
	if collective.Kind(k.collective) != collective.AllReduce || k.algorithm == "" {
		return printable(k.collective)
	}
	return printable(k.collective + " (" + k.algorithm + ")")
}

func (k kind) String() string {
	if k.group == "all" {
		return k.name() + " on " + counted(k.ranks, "rank")
	}
	return k.name() + " in " + printable(k.group) + " groups of " + wording.Grouped(k.ranks)
}

// jobView is a job, ready to be shown.
type jobView struct {
	Name, Outline, Reason, Payload string
	Lines                          []labelled
	Plots                          []plotView // of its step
	Header, Units                  []string
	Parts                          []collectivePart
	isMeasured                     bool
	MoreRows                       int
}

// collectivePart is the rows of one kind.
type collectivePart struct {
	Title   string
	Rows    [][]string
	Average string
}

func jobName(name string) string { return wording.Clip(printable(name), longestName) }

func jobViewOf(job *nccl.Job) jobView {
	v := jobView{
		Name:   jobName(job.Name),
		Reason: wording.Clip(printable(job.Reason), longestText),
		Outline: fmt.Sprintf("%s on %s; %s of %s done", counted(job.Ranks, "rank"), counted(job.Servers, "server"),
			wording.Grouped(job.IterationsDone), counted(job.Iterations, "iteration")),
		Header: []string{"size", "count", "type", "redop", "root", "time", "algbw", "busbw", "fabric"},
		Units:  []string{"(B)", "(elements)", "", "", "", "(us)", "(GB/s)", "(GB/s)", "(B)"},
	}
	v.Payload = size(job.FabricBytes) + " crossed the fabric"
	if job.NVLinkBytes > 0 {
		v.Payload += ", and " + size(job.NVLinkBytes) + " went over NVLink"
	}
	v.Lines = stepLines(&job.Job)
	v.isMeasured = isMeasured(job)
	if v.isMeasured {
		v.Header = append(v.Header, "measured", "ratio")
		v.Units = append(v.Units, "(GB/s)", "")
	}
	isNCCL := len(job.Collectives) > 0 && job.Collectives[0].Protocol != ""
	if isNCCL {
		v.Header = append(v.Header, "algorithm", "protocol", "channels")
		v.Units = append(v.Units, "", "", "")
	}
	room := collectivesListed
	for _, rows := range byKind(job.Collectives) {
		part := collectivePart{Title: kindOf(&rows[0].Collective).String(), Average: averageOf(rows)}
		for _, row := range rows {
			// A row that the user has brought a measurement for is never cut.
			room--
			if room < 0 && row.Measured == nil {
				v.MoreRows++
			} else {
				part.Rows = append(part.Rows, collectiveCells(&row, v.isMeasured, isNCCL))
			}
		}
		if part.Rows != nil {
			v.Parts = append(v.Parts, part)
		}
	}
	return v
}

func byKind(rows []nccl.Collective) (parts [][]nccl.Collective) {
	places := map[kind]int{}
	for _, row := range rows {
		place, seen := places[kindOf(&row.Collective)]
		if !seen {
			place = len(parts)
			places[kindOf(&row.Collective)] = len(parts)
			parts = append(parts, nil)
		}
		parts[place] = append(parts[place], row)
	}
	return parts
}

func collectiveCells(row *nccl.Collective, isMeasured, isNCCL bool) []string {
	c := &row.Collective
	whole := func(n int64) string { return strconv.FormatInt(n, 10) }
	time := absent
	algbw := absent
	busbw := absent
	measured := absent
	simulatedOverMeasured := absent
	if c.Runs > 0 {
		time = ratio(c.TimeNs / 1000)
		algbw = ratio(c.AlgorithmBandwidth)
		busbw = ratio(c.BusBandwidth)
	}
	if m := row.Measured; m != nil {
		measured = ratio(m.BusBandwidth)
		if m.Ratio != nil {
			simulatedOverMeasured = ratio(*m.Ratio)
		}
	}
	cells := []string{
		whole(c.Bytes),
		whole(nccl.Count(c)),
		nccl.Type,
		nccl.Redop(c),
		strconv.Itoa(c.Root),
		time,
		algbw,
		busbw,
		whole(c.FabricBytes),
	}
	if isMeasured {
		cells = append(cells, measured, simulatedOverMeasured)
	}
	if isNCCL {
		cells = append(cells, printable(c.Algorithm), printable(c.Protocol), strconv.Itoa(c.Channels))
	}
	return cells
}

// averageOf is the plain mean over the sizes, as at the foot of a log.
func averageOf(rows []nccl.Collective) string {
	var sum, ran, simulated, measured float64
	var pairs int
	for _, row := range rows {
		if row.Runs == 0 {
			continue
		}
		sum += row.BusBandwidth
		ran++
		if row.Measured != nil {
			simulated += row.BusBandwidth
			measured += row.Measured.BusBandwidth
			pairs++
		}
	}
	if ran == 0 {
		return "No run of it ended."
	}
	text := "Avg bus bandwidth: " + ratio(sum/ran) + " GB/s"
	if measured > 0 {
		text += fmt.Sprintf("; over %s measured, %s against %s, ratio %s",
			counted(pairs, "row"), ratio(simulated/float64(pairs)), ratio(measured/float64(pairs)),
			ratio(simulated/measured))
	}
	return text
}

func jobsNotDone(jobs []sim.Job) (n int) {
	for _, job := range jobs {
		if job.Status != sim.Done {
			n++
		}
	}
	return n
}
