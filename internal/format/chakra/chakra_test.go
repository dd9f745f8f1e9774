package chakra

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

func number(field protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
}

func text(field protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
}

func attr(name, value string) string { return text(nodeAttribute, text(attributeName, name)+value) }

func integer(name string, value uint64) string { return attr(name, number(9, value)) }

func inGroup(name string) string { return attr("pg_name", text(attributeText, name)) }

// after packs ids below 128.
func after(field protowire.Number, ids ...byte) string { return text(field, string(ids)) }

func message(fields ...string) string {
	return string(protowire.AppendString(nil, strings.Join(fields, "")))
}

func nodeOf(id, kind uint64, fields ...string) string {
	return message(number(nodeID, id), number(nodeType, kind), strings.Join(fields, ""))
}

func collectiveOf(id, commType, size uint64, fields ...string) string {
	return nodeOf(id, collectiveNode, integer("comm_type", commType), integer("comm_size", size), strings.Join(fields, ""))
}

func metadata(groups string) string {
	return nodeOf(99, metadataNode, text(nodeInputs, text(inputValues, "['["+groups+"]']")))
}

var (
	header      = message(text(1, "0.0.4"))
	stageHeader = message(text(headerAttribute, text(attributeName, "schema")+text(attributeText, "symbolic_tensor_network")))
	onCPU       = attr("is_cpu_op", number(27, 1))
)

type folder map[string]string

func (f folder) read(t *testing.T, spec workload.Chakra) (*workload.Job, *problem.Origins, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	spec.Path = filepath.Join(dir, spec.Path)
	j := &workload.Job{Chakra: &spec}
	origins := &problem.Origins{}
	return j, origins, Read(j, "job", origins)
}

func (f folder) job(t *testing.T) *workload.Job {
	t.Helper()
	j, _, err := f.read(t, workload.Chakra{})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return out.String()
}

var everyKind = header +
	nodeOf(7, sendNode, integer("comm_type", sendNode), attr("comm_dst", number(attributeSint32, 2)),
		integer("comm_size", 64), integer("comm_tag", 9), after(nodeDataDependencies, 0, 5)) +
	message(number(nodeType, computeNode), number(nodeDuration, 3), onCPU) + // id 0 is not written
	nodeOf(5, computeNode, integer("num_ops", 1000), integer("tensor_size", 10), number(nodeDataDependencies, 0)) +
	collectiveOf(8, 2, 100, inGroup("pair"), after(nodeControlDependencies, 7, 55)) +
	nodeOf(9, collectiveNode, onCPU, number(nodeDuration, 2)) +
	nodeOf(10, collectiveNode, integer("comm_type", barrier), inGroup("0")) +
	nodeOf(11, receiveNode, integer("comm_src", 1), attr("comm_size",
		string(protowire.AppendFixed64(protowire.AppendTag(nil, attributeDouble, protowire.Fixed64Type), math.Float64bits(8)))))

func TestReadsEveryKindOfNode(t *testing.T) {
	files := folder{
		"w.0.et.gz": zipped(everyKind), "w.1.et": header, "._w.2.et": "a Mac's",
		"groups.json": `{"pair": [1, 0], "unused": [7]}`, "system.json": `{"endpoint-delay": 10}`,
	}
	j, origins, err := files.read(t, workload.Chakra{})
	want := &workload.Job{
		Dispatch:   job.FirstListed,
		GroupRanks: map[string][]int{"pair": {1, 0}},
		Schedule: []workload.Rank{{Operations: []workload.Operation{
			{Kind: job.Compute, Time: 3 * units.Microsecond, CPU: onHost},
			{Kind: job.Compute, FLOPs: 1000, Size: 10, After: []int{0}},
			{Kind: job.Send, Peer: 1, Size: 64, Tag: 9, After: []int{0, 1}},
			{Kind: "all-gather", Size: 100, Group: "pair", After: []int{2}},
			{Kind: job.Compute, Time: 2 * units.Microsecond, CPU: onHost},
			{Kind: "all-reduce", Size: barrierSize},
			{Kind: job.Receive, Peer: 1, Size: 8},
		}}, {Operations: []workload.Operation{}}},
	}
	if err != nil || !reflect.DeepEqual(j, want) {
		t.Fatalf("%v\n%+v", err, j)
	}
	if file, id := origins.Position("job.schedule.0.operations.3"); filepath.Base(file) != "w.0.et.gz" || id != 8 {
		t.Errorf("node 8 is at %s:%d", file, id)
	}
}

func TestSTAGECountsElementsAndMultiplyAdds(t *testing.T) {
	files := folder{"w.0.et": stageHeader + collectiveOf(1, 0, 100) +
		nodeOf(2, computeNode, integer("num_ops", 50), integer("tensor_size", 10), attr("op_type", text(attributeText, "M")))}
	for given, want := range map[units.Bytes]units.Bytes{0: 2, 4: 4} {
		j, origins, err := files.read(t, workload.Chakra{ElementSize: given})
		if err != nil {
			t.Fatal(err)
		}
		ops := j.Schedule[0].Operations
		if ops[0].Size != 100*want || ops[1].Size != 10*want || ops[1].FLOPs != 100 ||
			(len(origins.Warnings) == 1) != (given == 0) {
			t.Errorf("element_size %v: %+v, %v", given, ops, origins.Warnings)
		}
	}
}

func TestACapturesControlDependenciesAreOnlyItsCallTree(t *testing.T) {
	j := folder{"w.0.et": header + nodeOf(1, computeNode, after(nodeControlDependencies, 2)) +
		nodeOf(2, computeNode, integer("rf_id", 1), after(nodeControlDependencies, 2), after(nodeDataDependencies, 1))}.job(t)
	if ops := j.Schedule[0].Operations; ops[0].After != nil || !reflect.DeepEqual(ops[1].After, []int{0}) {
		t.Errorf("%+v", ops)
	}
}

func TestRanksMayMeanOtherGroupsByOneName(t *testing.T) {
	files := folder{}
	for rank := range 4 {
		files[fmt.Sprintf("rank%d.et", rank)] = header + collectiveOf(1, 0, 8, inGroup("1")) + metadata(fmt.Sprintf(
			`{"pg_name": "0", "ranks": [], "group_size": 4}, {"pg_name": "1", "ranks": [%d, %d]}`, rank%2, rank%2+2))
	}
	j := files.job(t)
	for rank := range 4 {
		if got := j.GroupRanks[j.Schedule[rank].Operations[0].Group]; !reflect.DeepEqual(got, []int{rank % 2, rank%2 + 2}) {
			t.Errorf("rank %d is in %v", rank, got)
		}
	}
}

func TestOneRanksTraceTakesItsRanksFromItsMetadata(t *testing.T) {
	j := folder{"trace.et": header + collectiveOf(1, 0, 8, inGroup("0")) +
		metadata(`{"pg_name": "0", "ranks": [], "group_size": 16}`)}.job(t)
	if j.Ranks != 16 || len(j.Schedule) != 1 || j.GroupRanks != nil {
		t.Errorf("%+v", j)
	}
}

func TestAFileChoosesAmongTheTracesOfAFolder(t *testing.T) {
	one := header + collectiveOf(1, 0, 8, inGroup("g"))
	files := folder{"a.0.et": "", "b.0.et": one, "b.1.et": one, "a.json": `{"g": [0]}`, "b.json": `{"g": [0, 1]}`}
	if j, _, err := files.read(t, workload.Chakra{Path: "b.1.et"}); err != nil || len(j.GroupRanks["g"]) != 2 {
		t.Errorf("%+v, %v", j, err)
	}
}

func TestFaultsNameTheirFileAndNode(t *testing.T) {
	one := func(nodes string) folder { return folder{"w.0.et": header + nodes} }
	grouped := header + collectiveOf(1, 0, 8, inGroup("g"))
	for want, files := range map[string]folder{
		"holds no Chakra trace":                     {"notes.txt": ""},
		"holds 2 traces":                            {"a.0.et": header, "b.0.et": header},
		"has no file for rank 1, such as w.1.et":    {"w.0.et": header, "w.2.et": header},
		"are both of rank 0":                        {"w.0.et": header, "w.0.et.gz": header},
		"w.0.et: does not begin with the header":    {"w.0.et": `{"nodes": []}`},
		"the trace has no nodes":                    one(""),
		"w.0.et: is damaged or cut short after 1 n": one(nodeOf(1, computeNode) + nodeOf(2, computeNode)[:3]),
		"node 1: two nodes have this id":            one(nodeOf(1, computeNode) + nodeOf(1, computeNode)),
		"node 1: needs the data of node 4":          one(nodeOf(1, computeNode, after(nodeDataDependencies, 4))),
		"node 1: has the type 12":                   one(nodeOf(1, 12)),
		"node 3: a gather or a scatter":             one(collectiveOf(3, 4, 8)),
		`node 1: comm_size is "-1"`:                 one(collectiveOf(1, 0, math.MaxUint64)),
		"needs the attribute comm_type":             one(nodeOf(1, collectiveNode)),
		"does not name its peer in comm_dst":        one(nodeOf(1, sendNode, integer("comm_size", 1))),
		"comm_dst is 1, and there is no file":       one(nodeOf(1, sendNode, integer("comm_size", 1), integer("comm_dst", 1))),
		"w.json:2: not a file of groups":            {"w.0.et": grouped, "w.json": "{\n\"g\": [0,]}"},
		"w.json:3: not a file of groups":            {"w.0.et": grouped, "w.json": "{\n\n\"g\": [\"0\"]}"},
		"limit of 10000 attributes":                 one(nodeOf(1, computeNode, strings.Repeat(onCPU, mostAttributes+1))),
		"limit of 1000000 dependencies":             one(nodeOf(1, computeNode, after(nodeDataDependencies, make([]byte, mostDependencies+1)...))),
		"has several files of groups":               {"w.0.et": grouped, "a.json": `{"g": [0]}`, "b.json": `{"g": [0]}`},
		`w.json: group "g" needs 3 ranks`:           {"w.0.et": grouped, "w.1.et": grouped, "w.json": `{"g": [0, 2]}`},
	} {
		if _, _, err := files.read(t, workload.Chakra{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestADamagedFileOfGroupsIsNotPassedOverInSilence(t *testing.T) {
	files := folder{"w.0.et": header + collectiveOf(1, 0, 8, inGroup("0")), "w.json": `{"0": [0],}`}
	_, origins, err := files.read(t, workload.Chakra{})
	if err != nil || len(origins.Warnings) != 1 || !strings.Contains(origins.Warnings[0].Error(), "w.json:1: not a file") {
		t.Errorf("%v, %v", origins.Warnings, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(everyKind, `{"pair": [0, 1]}`)
	f.Add(stageHeader+collectiveOf(1, 0, 8, inGroup("1"))+metadata(`{"pg_name": "1", "ranks": [0, 1]}`), "")
	f.Fuzz(func(t *testing.T, trace, groups string) {
		j, _, err := folder{"w.0.et": trace, "w.1.et": header, "w.json": groups}.read(t, workload.Chakra{})
		if err == nil {
			// All that is read is in range.
			if err := document.Check(j); err != nil {
				t.Error(err)
			}
		} else if p, ok := errors.AsType[*problem.Problem](err); !ok || p.File == "" {
			t.Errorf("%v names no file", err)
		}
	})
}
