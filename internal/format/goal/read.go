// Package goal reads and writes GOAL, the text in which LogGOPSim and ATLAHS keep a program's
// messages and computations. Sluice adds what it needs to keep any schedule: collectives, and flops.
package goal

import (
	"iter"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/workload"
)

const mostOperations = limit.Flows

// Detect reports whether a file begins as a schedule does, or as one that has lost its first line.
func Detect(file textfile.File) bool {
	s := newScanner(file)
	s.skipLines()
	switch s.word() {
	case "num_ranks":
		return !s.take(":") && !s.take(",")
	case "rank":
		s.number("a rank", limit.Hosts)
		return s.skipLines() && s.take("{")
	}
	return false
}

type reader struct {
	scanner
	ranks     []workload.Rank
	rankLines []int32
	block     block
	room      int // for so many operations
}

// Read returns the ranks of a schedule. Origins gets the line of every operation, below the key
// that the schedule will have, and any warnings.
func Read(file textfile.File, key string, origins *problem.Origins) ([]workload.Rank, error) {
	room, err := checkSize(file)
	if err != nil {
		return nil, err
	}
	nextPiece, stop := iter.Pull2(file.Pieces())
	defer stop()
	r := reader{scanner: scanner{file: file, line: 1, nextPiece: nextPiece}, room: room}
	r.block.operations = make([]workload.Operation, 0, room)
	r.readHeader()
	origins.Forget(key)
	origins.Set(key, file.Name, r.line)
	blocks := 0
	operations := 0
	for ; r.skipLines(); blocks++ {
		rank := r.readRank()
		if r.err == nil {
			lines := r.block.finish(&r.ranks[rank])
			origins.SetList(key+"."+strconv.Itoa(rank)+".operations", file.Name, lines)
			operations += len(lines)
		}
	}
	if operations == 0 {
		r.failAt(0, "the schedule has no operations")
	}
	if r.err != nil {
		return nil, r.err
	}
	origins.SetList(key, file.Name, r.rankLines)
	if blocks < len(r.ranks) {
		origins.Warnings = append(origins.Warnings,
			file.Errorf(0, "has blocks for %d of its %d ranks; the others do nothing", blocks, len(r.ranks)))
	}
	return r.ranks, nil
}

// checkSize counts the operations and dependencies in a pass of its own, to refuse a file before any are stored.
// Labels and comments that hold a keyword make the count too high.
func checkSize(file textfile.File) (operations int, err error) {
	dependencies := 0
	for piece, err := range file.Pieces() {
		if err != nil {
			return 0, err
		}
		for _, keyword := range keywords {
			operations += strings.Count(piece.Text, keyword)
		}
		dependencies += strings.Count(piece.Text, "requires")
	}
	if operations > mostOperations {
		return 0, file.Errorf(0, "has %d operations; the limit is %d", operations, mostOperations)
	}
	return operations, file.CheckMemory(limit.Operations(operations), limit.Dependencies(dependencies))
}

func (r *reader) readHeader() {
	r.skipLines()
	r.need("num_ranks")
	count := r.number("a number of ranks", limit.Hosts)
	if count == 0 {
		r.failAt(r.line, "a schedule needs at least one rank")
	}
	r.ranks = make([]workload.Rank, count)
	r.rankLines = make([]int32, count)
}

func (r *reader) rankNumber() int { return int(r.number("a rank", int64(len(r.ranks)-1))) }

// readRank leaves the operations in r.block.
func (r *reader) readRank() int {
	opened := r.line
	r.need("rank")
	rank := r.rankNumber()
	if earlier := r.rankLines[rank]; earlier > 0 {
		r.failAt(opened, "rank %d already has a block, on line %d", rank, earlier)
	}
	r.rankLines[rank] = int32(opened)
	r.skipLines()
	r.need("{")
	r.block.reset()
	for r.skipLines() {
		if r.take("}") {
			if label, line := r.block.resolve(); line > 0 {
				r.failAt(line, "rank %d has no operation labelled %s", rank, problem.Clip(label))
			}
			return rank
		}
		r.readStatement(opened)
	}
	r.failAt(opened, "the file ends before the } that closes rank %d", rank)
	return rank
}
