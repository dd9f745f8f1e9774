package aicb

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

const (
	mostBytes      = 100_000 * units.GB
	mostFLOPs      = 1e18
	longestCompute = 3600 * units.Second
	// barrierSize is that of the all-reduce of one number, by which PyTorch makes a barrier.
	barrierSize = 4
)

// collectives is by comm_type. NCCL's reduce is its broadcast with the root at the other end of the chain.
var collectives = map[string]string{
	"all_reduce": "all-reduce", "barrier": "all-reduce", "all_to_all": "all-to-all",
	"all_gather": "all-gather", "all_gather_into_tensor": "all-gather",
	"reduce_scatter": "reduce-scatter", "reduce_scatter_tensor": "reduce-scatter",
	"broadcast": "broadcast", "reduce": "broadcast",
}

// embedding is the group of a rank in the first stage and its like in the last. Steps have no such group.
const embedding = "embedding"

// groups is by comm_group.
var groups = map[string]string{
	"all": "all", "tp_group": "tensor", "dp_group": "data", "pp_group": "pipeline",
	"ep_group": "expert", "ep_dp_group": "expert-data", "embedding_group": embedding,
}

// handover is a message between neighbouring stages.
type handover struct {
	isSend bool
	stages int // from this one to the peer's
}

// handovers is by the column additional.
var handovers = map[string]handover{
	"send_next": {true, 1}, "send_prev": {true, -1}, "recv_next": {false, 1}, "recv_prev": {false, -1},
}

// row is a computation, a collective, or a handover of its Size.
type row struct {
	workload.Work
	handover  handover
	groupSize int // zero if it is not given
	line      int
}

// cells are those of one line.
type cells struct {
	table  table.Table
	values []string
}

// text finds a cell by the name of its column. Python's None is empty.
func (c cells) text(column string) string {
	if i := position(c.table.Header.Cells, column); i >= 0 && i < len(c.values) && c.values[i] != "None" {
		return c.values[i]
	}
	return ""
}

func parseRow(commType string, cell cells) (r row, err error) {
	switch commType {
	case "computation":
		r.Work, err = parseComputation(cell)
		return r, err
	case "isend", "irecv":
		r.handover, err = lookUp(handovers, "direction", cell.text("additional"))
		if err == nil {
			r.Size, err = parseSize(cell)
		}
		return r, err
	}
	if r.Collective, err = lookUp(collectives, "comm_type", commType); err != nil {
		return r, err
	}
	if r.Group, err = lookUp(groups, "comm_group", strings.TrimPrefix(cell.text("comm_group"), "CommGroup.")); err != nil {
		return r, err
	}
	members, err := parseNumber(cell, "comm_group_size", limit.Hosts)
	if err != nil {
		return r, err
	}
	r.groupSize = int(members)
	r.Size = barrierSize
	if commType != "barrier" {
		r.Size, err = parseSize(cell)
	}
	return r, err
}

func lookUp[T any](values map[string]T, what, name string) (T, error) {
	value, isKnown := values[name]
	if !isKnown {
		return value, errors.New(problem.Unknown(what, name, slices.Sorted(maps.Keys(values))))
	}
	return value, nil
}

// parseNumber gives 0 for an empty cell.
func parseNumber(cell cells, column string, most float64) (float64, error) {
	if cell.text(column) == "" {
		return 0, nil
	}
	// A size may have decimals too, since AICB divides it among ranks.
	digits, err := cell.table.Number(cell.text(column), false)
	if err != nil {
		return 0, fmt.Errorf("%s: the mark in %q could be for decimals or for thousands; write it without grouping, "+
			"or with a fourth decimal", column, cell.text(column))
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > most {
		return 0, fmt.Errorf("%s: %q is not a number from 0 to %.0f", column, problem.Clip(cell.text(column)), most)
	}
	return value, nil
}

// parseSize gives an empty message a byte, since the ranks still have to meet.
func parseSize(cell cells) (units.Bytes, error) {
	if cell.text("msg_size") == "" {
		return 0, errors.New("msg_size is missing")
	}
	size, err := parseNumber(cell, "msg_size", float64(mostBytes))
	return max(1, units.Bytes(math.Round(size))), err
}

// parseComputation takes its time if it has one, and else the shapes of the two matrices that it multiplies.
func parseComputation(cell cells) (w workload.Work, err error) {
	// AICB's profiler writes nanoseconds into a workload. The log of a run, which has bandwidths, is in milliseconds.
	unit := units.Nanosecond
	if cell.text("algbw") != "" {
		unit = units.Millisecond
	}
	if cell.text("_elapsed_time") != "" {
		elapsed, err := parseNumber(cell, "_elapsed_time", float64(longestCompute/unit))
		return workload.Work{Compute: units.Time(elapsed*float64(unit/units.Nanosecond)) * units.Nanosecond}, err
	}
	shapes := cell.text("msg_size")
	left, right, _ := strings.Cut(strings.Trim(shapes, "()"), ") (")
	columns := strings.Fields(right)
	flops := 2.0 // a multiplication and an addition
	isValid := len(columns) > 0
	for _, word := range append(strings.Fields(left), columns[max(0, len(columns)-1):]...) {
		length, err := strconv.ParseFloat(word, 64)
		isValid = isValid && err == nil && length >= 0
		flops *= length
	}
	if isValid && flops <= mostFLOPs {
		return workload.Work{FLOPs: int64(flops)}, nil
	}
	return w, fmt.Errorf("msg_size: %q is not the shapes of two matrices, such as ((8 1 64) (64 32))",
		problem.Clip(shapes))
}
