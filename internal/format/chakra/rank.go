package chakra

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

// longestMessage is far more than a node with all its tensors' shapes takes.
const longestMessage = 64 * units.MiB

// rankFile is one file as it is read. Only one node is in memory at a time, and of the others only what a schedule
// needs.
type rankFile struct {
	*trace
	name        string
	rank        int
	elementSize units.Bytes
	isSTAGE     bool
	// isCapture says that it comes from PyTorch. There a control dependency names the call that a node was made in,
	// which may be the node itself or end after it. The converter has put the true order into data dependencies.
	isCapture bool

	renamed map[string]string // groups, by their name in this file

	nodes   []keptNode
	awaited []uint64 // the ids that all nodes depend on
}

type keptNode struct {
	workload.Operation
	id uint64
	// Its data dependencies are awaited[first:control], and its control dependencies awaited[control:end].
	first, control, end int
}

// errorAt reports a fault in a node.
func (f *rankFile) errorAt(id uint64, format string, args ...any) error {
	return problem.At(f.name, 0, "node %d: %s", id, fmt.Sprintf(format, args...))
}

// nextMessage reads a length and that many bytes. It returns io.EOF if the file ends before the length.
func nextMessage(r *bufio.Reader, into *bytes.Buffer) error {
	length, err := binary.ReadUvarint(r)
	if err != nil {
		return err
	}
	if length > uint64(longestMessage) {
		return errDamaged
	}
	into.Reset()
	if _, err = io.CopyN(into, r, int64(length)); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (f *rankFile) read(r *bufio.Reader) error {
	var message bytes.Buffer
	var n node
	err := nextMessage(r, &message)
	if err == nil {
		err = n.decodeHeader(message.Bytes())
	}
	if err != nil {
		return problem.At(f.name, 0, "does not begin with the header of a Chakra trace in protobuf")
	}
	f.isSTAGE = n.text("schema") == "symbolic_tensor_network"
	f.elementSize = f.elementSizeOf(f)
	for {
		err := nextMessage(r, &message)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = n.decode(message.Bytes())
		}
		if err != nil {
			return problem.At(f.name, 0, "is damaged or cut short after %s: %v", wording.Counted(len(f.nodes), "node"), err)
		}
		if err := f.keep(&n); err != nil {
			return err
		}
	}
}

func (f *rankFile) keep(n *node) error {
	c := converter{node: n, rankFile: f}
	kept := keptNode{Operation: c.operation(), id: n.id, first: len(f.awaited)}
	// Older converters give the list of groups the type of a computation.
	if c.err == nil && (n.kind == metadataNode || string(n.name) == "## process_group:init ##") {
		var renamed map[string]string
		renamed, c.err = f.groups.addMetadata(n.values(), f.name)
		maps.Copy(f.renamed, renamed)
	}
	if c.err != nil {
		return f.errorAt(n.id, "%v", c.err)
	}
	f.isCapture = f.isCapture || n.find("rf_id") != nil
	f.awaited = append(f.awaited, n.data...)
	kept.control = len(f.awaited)
	f.awaited = append(f.awaited, n.control...)
	kept.end = len(f.awaited)
	f.nodes = append(f.nodes, kept)
	return f.count(kept.end - kept.first)
}

// count adds a node to the trace's totals, and refuses one that there is no room for.
func (f *rankFile) count(dependencies int) error {
	f.operations++
	f.dependencies += dependencies
	if f.operations > limit.Flows {
		return problem.At(f.name, 0, "takes the trace past the limit of %d operations", limit.Flows)
	}
	// Until it is sorted, this file is kept in lists of its own, which are copied as they grow.
	const perNode, perDependency = 400, 24
	err := limit.CheckFirstMemory(limit.Operations(f.operations), limit.Dependencies(f.dependencies),
		limit.Each(len(f.nodes), "nodes of one rank", perNode),
		limit.Each(len(f.awaited), "dependencies of one rank", perDependency))
	if err != nil {
		return problem.At(f.name, 0, "%v", err)
	}
	return nil
}

// schedule lists the nodes in order of id, in which ASTRA-sim takes those that are ready. It also returns the ids.
func (f *rankFile) schedule() (operations []workload.Operation, ids []int32, err error) {
	slices.SortFunc(f.nodes, func(a, b keptNode) int { return cmp.Compare(a.id, b.id) })
	sorted := make([]uint64, len(f.nodes))
	for i := range f.nodes {
		sorted[i] = f.nodes[i].id
		if i > 0 && sorted[i] == sorted[i-1] {
			return nil, nil, f.errorAt(sorted[i], "two nodes have this id")
		}
	}
	operations = make([]workload.Operation, len(f.nodes))
	ids = make([]int32, len(f.nodes))
	positions := make([]int, 0, len(f.awaited)) // all lists share it
	for i := range f.nodes {
		n := &f.nodes[i]
		if f.isCapture {
			n.end = n.control
		}
		first := len(positions)
		for which, id := range f.awaited[n.first:n.end] {
			position, exists := slices.BinarySearch(sorted, id)
			if exists {
				positions = append(positions, position)
			} else if n.first+which < n.control {
				return nil, nil, f.errorAt(n.id, "needs the data of node %d, which is not in the file", id)
			}
		}
		operations[i] = n.Operation
		operations[i].Group = cmp.Or(f.renamed[n.Group], n.Group)
		if len(positions) > first {
			operations[i].After = slices.Clip(positions[first:])
		}
		if n.id <= math.MaxInt32 {
			ids[i] = int32(n.id)
		}
	}
	return operations, ids, nil
}
