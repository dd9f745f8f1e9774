// Package aicb reads the CSV files in which AICB lists a workload for a real cluster, and logs its run: a collective
// on each line. Its other format, for SimAI, is in package simai.
package aicb

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/workload"
)

func find(file textfile.File) (table.Table, bool) {
	return table.Find(file, func(names []string) bool {
		return position(names, "comm_type") >= 0 && position(names, "msg_size") >= 0
	})
}

// position finds a column, whatever the case of its name. It is negative if there is none.
func position(names []string, column string) int {
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
}

// Detect reports whether a file has AICB's header.
func Detect(file textfile.File) bool {
	_, found := find(file)
	return found
}

// stage is the rows of some ranks. A file has several if its pipeline has.
type stage struct {
	epochs [][]row
	isOpen bool // its last epoch has no epoch_end yet
}

func (s *stage) add(r row) {
	if !s.isOpen {
		s.epochs = append(s.epochs, nil)
	}
	s.isOpen = true
	last := &s.epochs[len(s.epochs)-1]
	*last = append(*last, r)
}

func (s *stage) endEpoch() {
	if !s.isOpen {
		s.epochs = append(s.epochs, nil)
	}
	s.isOpen = false
}

// training leaves out the first epoch, in which AICB sets up or warms up, unless there is no other.
func (s *stage) training() [][]row { return s.epochs[min(1, max(0, len(s.epochs)-1)):] }

type workloadFile struct {
	textfile.File
	headerLine int
	stages     []stage
	ranks      int            // zero if the file does not say
	groupSizes map[string]row // the first row that gives that of each group
}

// rankName is in the lines that head the stages: [rank0 ~ rank127], or [ pp_stage0: [rank0, rank1] ].
var rankName = regexp.MustCompile(`rank(\d+)`)

// Workload is the job of a file.
type Workload struct {
	*workload.Job
	// GuessesExperts says that the file has expert groups, and does not give their size.
	GuessesExperts bool
}

// Read makes a job. Origins gets the line of every step or operation, below the key that the job will have.
func Read(file textfile.File, key string, origins *problem.Origins) (Workload, error) {
	f := workloadFile{File: file, stages: make([]stage, 1), groupSizes: map[string]row{}}
	if err := f.read(); err != nil {
		return Workload{}, err
	}
	origins.Set(key, file.Name, f.headerLine)
	w, err := f.layOut()
	if err != nil {
		return w, err
	}
	if len(f.stages) > 1 {
		return w, f.schedule(w.Job, key, origins)
	}
	return w, f.steps(w.Job, key, origins)
}

func (f *workloadFile) read() error {
	t, found := find(f.File)
	if !found {
		return f.Errorf(0, "has no header with the columns comm_type and msg_size")
	}
	const perLine = 1200 // a row, with the copies that are made as its epoch grows and becomes steps
	if err := f.CheckLines(perLine); err != nil {
		return err
	}
	f.headerLine = t.Header.Line
	for line := range f.Lines() {
		if line.Number >= f.headerLine {
			break
		}
		f.noteRanks(line.Words)
	}
	for line, err := range t.Rows() {
		if err != nil {
			return err
		}
		if strings.HasPrefix(line.Cells[0], "[") {
			f.noteRanks(line.Cells)
			f.stages = append(f.stages, stage{})
			if len(f.stages) > limit.Hosts {
				return f.Errorf(line.Line, "has more stages than the limit of %d ranks", limit.Hosts)
			}
			continue
		}
		if err := f.readRow(line, t); err != nil {
			return err
		}
	}
	return nil
}

func (f *workloadFile) noteRanks(words []string) {
	for _, match := range rankName.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		rank, _ := strconv.Atoi(match[1]) // too many digits give the largest number
		f.ranks = max(f.ranks, min(rank, limit.Hosts)+1)
	}
}

func (f *workloadFile) readRow(line table.Row, t table.Table) error {
	columns := t.Header.Cells
	cell := cells{t, line.Cells}
	if position(line.Cells, "comm_type") >= 0 { // a stage's header, which a spreadsheet may have padded
		return nil
	}
	if len(line.Cells) <= position(columns, "stage") {
		return f.Errorf(line.Line, "has only %d of the header's %d values", len(line.Cells), len(columns))
	}
	s := &f.stages[len(f.stages)-1]
	commType := strings.TrimPrefix(cell.text("comm_type"), "CommType.")
	if commType == "epoch_end" {
		s.endEpoch()
		return nil
	}
	r, err := parseRow(commType, cell)
	if err != nil {
		return f.Errorf(line.Line, "%v", err)
	}
	r.line = line.Line
	s.add(r)
	if r.groupSize == 0 {
		return nil
	}
	first := cmp.Or(f.groupSizes[r.Group], r)
	f.groupSizes[r.Group] = first
	if first.groupSize != r.groupSize {
		return f.Errorf(r.line, "the %s group has %d ranks here, and %d on line %d", r.Group, r.groupSize,
			first.groupSize, first.line)
	}
	return nil
}

// layOut works out the degrees of parallelism from the sizes of groups that the file gives.
func (f *workloadFile) layOut() (Workload, error) {
	sizeOf := func(group string) int { return f.groupSizes[group].groupSize }
	data := sizeOf("data")
	p := workload.Parallel{Tensor: sizeOf("tensor"), Pipeline: sizeOf("pipeline"), Expert: sizeOf("expert")}
	if len(f.stages) > 1 {
		p.Pipeline = len(f.stages)
	}
	model := max(1, p.Tensor) * max(1, p.Pipeline)
	ranks := cmp.Or(f.ranks, sizeOf("all"), data*model)
	if p.Tensor == 0 && data > 0 && ranks > data*model {
		p.Tensor = ranks / (data * model)
		model *= p.Tensor
	}
	data = cmp.Or(data, ranks/model)
	if ranks != data*model || ranks > limit.Hosts {
		return Workload{}, f.Errorf(f.headerLine, "has %d ranks, which must be at most %d, and the product of its "+
			"groups: %d tensor, %d data and %d pipeline", ranks, limit.Hosts, max(1, p.Tensor), data, max(1, p.Pipeline))
	}
	if p.Expert == 0 && sizeOf("expert-data") > 0 {
		p.Expert = data / sizeOf("expert-data")
	}
	guesses := p.Expert == 0 && f.uses("expert")
	if guesses {
		p.Expert = data
	}
	if data%max(1, p.Expert) != 0 {
		return Workload{}, f.Errorf(f.headerLine, "its expert groups of %d do not divide its data groups of %d",
			p.Expert, data)
	}
	return Workload{&workload.Job{Ranks: ranks, Parallel: p}, guesses}, nil
}

func (f *workloadFile) uses(group string) bool {
	return slices.ContainsFunc(f.stages, func(s stage) bool {
		return slices.ContainsFunc(slices.Concat(s.training()...), func(r row) bool { return r.Group == group })
	})
}

// steps has all ranks run the rows of the only stage. Epochs that are alike become iterations.
func (f *workloadFile) steps(j *workload.Job, key string, origins *problem.Origins) error {
	epochs := f.stages[0].training()
	differs := func(epoch []row) bool {
		return !slices.EqualFunc(epoch, epochs[0], func(a, b row) bool { return a.Work == b.Work })
	}
	if len(epochs) > 1 && !slices.ContainsFunc(epochs, differs) {
		j.Iterations = len(epochs)
		epochs = epochs[:1]
	}
	var lines []int32
	for _, r := range slices.Concat(epochs...) {
		if r.handover != (handover{}) || r.Group == embedding {
			return f.Errorf(r.line, "this goes to another stage of a pipeline, and the file lists only one; "+
				"each stage's lines must follow a line such as [ pp_stage1: [rank16, rank17] ]")
		}
		if r.Work != (workload.Work{}) {
			j.Steps = append(j.Steps, workload.Step{Work: r.Work})
			lines = append(lines, int32(r.line))
		}
	}
	if j.Steps == nil {
		return f.Errorf(0, "lists no collective and no computation")
	}
	origins.SetList(key+".steps", f.Name, lines)
	return nil
}
