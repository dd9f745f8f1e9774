package goal

import (
	"math"
	"slices"
	"strings"
	"unique"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

const largestMessage = 100_000 * units.GB

// keywords begin the operations. The last is Sluice's own, and one of the collectives follows it.
var (
	keywords    = []string{"calc", "send", "recv", "coll"}
	collectives = []string{"all-reduce", "all-gather", "reduce-scatter", "all-to-all", "broadcast"}
)

// readStatement reads an operation or a dependency, in the block that was opened on a line.
func (r *reader) readStatement(opened int) {
	start := r.scanner
	switch word := r.word(); {
	case word != "" && r.take(":"):
		if earlier := r.block.label(word); earlier > 0 {
			r.failAt(r.line, "the label %s is already on line %d", problem.Clip(word), earlier)
		}
		r.readOperation(r.takeAny(keywords))
	case word != "" && r.take("requires"):
		r.readDependency(word, false)
	case word != "" && r.take("irequires"):
		r.readDependency(word, true)
	case slices.Contains(keywords, word):
		r.readOperation(word)
	case word == "rank":
		r.failAt(r.line, "the block of line %d has no closing }", opened)
	case r.err == nil:
		r.scanner = start
		r.expected(`an operation such as "l1: send 8b to 1", or a dependency such as "l2 requires l1"`)
	}
	if !r.atEndOfStatement() {
		r.expected("the end of the line")
	}
}

func (r *reader) readDependency(waiter string, onStart bool) {
	awaited := r.word()
	if awaited == "" {
		r.expected("a label")
	}
	r.block.depend(waiter, awaited, onStart, r.line)
	// The size of the file did not tell how many name a label that has not come. Those are kept with both labels.
	const perEarly = 300
	if early := len(r.block.early); early > 0 && r.err == nil {
		need := limit.Each(early, "dependencies on labels that have not come", perEarly)
		r.err = r.file.CheckMemory(limit.Operations(r.room), need)
	}
}

// takeAny takes the first of some tokens that comes next. It is empty if none does.
func (r *reader) takeAny(tokens []string) string {
	for _, token := range tokens {
		if r.take(token) {
			return token
		}
	}
	return ""
}

func (r *reader) readOperation(keyword string) {
	var op workload.Operation
	line := r.line
	switch keyword {
	case "calc":
		op.Kind = job.Compute
		op.Time = units.Time(r.number("nanoseconds", int64(limit.SimulatedFor/units.Nanosecond))) * units.Nanosecond
	case "send":
		op.Size = r.sizeAnd("to")
		op.Kind = job.Send
		op.Peer = r.rankNumber()
	case "recv":
		op.Size = r.sizeAnd("from")
		op.Kind = job.Receive
		op.Peer = job.Any
		if !r.take("-1") {
			op.Peer = r.rankNumber()
		}
	case "coll":
		op.Kind = r.takeAny(collectives)
		if op.Kind == "" {
			r.expected(strings.Join(collectives, ", "))
		}
		op.Size = r.size()
	default:
		r.expected("send, recv or calc")
	}
	r.readOptions(&op)
	r.block.add(op, line)
}

func (r *reader) size() units.Bytes {
	size := r.number("a number of bytes", int64(largestMessage))
	r.need("b")
	return units.Bytes(size)
}

func (r *reader) sizeAnd(preposition string) units.Bytes {
	size := r.size()
	r.need(preposition)
	return size
}

func (r *reader) readOptions(op *workload.Operation) {
	isMessage := op.Kind == job.Send || op.Kind == job.Receive
	for !r.atEndOfStatement() {
		switch {
		case isMessage && r.take("tag"):
			op.Tag = job.Any
			if !r.take("-1") {
				// ATLAHS writes longer tags, of which LogGOPSim keeps 32 bits.
				op.Tag = r.number("a tag", math.MaxInt64) & math.MaxUint32
			}
		case r.take("cpu"):
			op.CPU = int(r.number("a CPU", math.MaxUint16))
		case r.take("nic"):
			if nic := r.number("a NIC", math.MaxUint16); isMessage {
				op.NIC = int(nic)
			}
		case op.Kind == job.Compute && r.take("flops"):
			op.FLOPs = r.number("a number of operations", math.MaxInt64)
		case op.Kind == job.Compute && r.take("memory"):
			op.Size = r.size()
		case job.IsCollective(op) && r.take("group"):
			op.Group = unique.Make(r.quoted("a name")).Value()
		case job.IsCollective(op) && r.take("root"):
			op.Peer = int(r.number("a position in the group", limit.Hosts))
		case isMessage:
			r.expected("tag, cpu, nic or the end of the line")
		default:
			r.expected("cpu or the end of the line")
		}
	}
}
