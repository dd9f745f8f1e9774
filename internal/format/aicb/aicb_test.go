package aicb

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/traffic/job"
	"github.com/sluice/sluice/units"
	"github.com/sluice/sluice/workload"
)

const (
	header   = "comm_type,comm_group,comm_group_size,msg_size,stage,dst,src,additional,_elapsed_time,algbw,busbw,count\n"
	epochEnd = "CommType.epoch_end,None,None,0,,None,None,,None,None,None,1\n"
	setUp    = "CommType.broadcast,CommGroup.dp_group,4,64,init,None,0,,None,None,None,1\n" + epochEnd
	epoch    = `CommType.computation,None,None,((8 2 64) (64 32)),forward,None,None,,None,None,None,1
CommType.computation,None,None,((1 1) (1 1)),forward,None,None,,1500,None,None,1
CommType.computation,None,None,((1 1) (1 1)),forward,None,None,,0.25,0,0,1
CommType.all_gather,CommGroup.tp_group,2,4096.0,forward,None,None,,0.1,3.5,3.5,1
CommType.all_to_all,CommGroup.ep_group,None,512,forward,None,None,,None,None,None,1
CommType.barrier,CommGroup.all,8,1,step,None,None,,None,None,None,1
` + epochEnd
	pipelined = "[ pp_stage0: [rank0, rank1] ]\n" + header + epochEnd +
		`CommType.all_gather,CommGroup.tp_group,2,100,forward,None,None,,None,None,None,1
CommType.irecv,CommGroup.pp_group,1,10,forward,None,None,recv_next,None,None,None,1
CommType.isend,CommGroup.pp_group,1,20,forward,None,None,send_next,None,None,None,1
CommType.all_reduce,CommGroup.embedding_group,2,30,step,None,None,,None,None,None,1
` + epochEnd + "[ pp_stage1: [rank2, rank3] ]\n" + header + epochEnd +
		`CommType.irecv,CommGroup.pp_group,1,20,forward,None,None,recv_prev,None,None,None,1
CommType.isend,CommGroup.pp_group,1,10,backward,None,None,send_prev,None,None,None,1
CommType.all_reduce,CommGroup.embedding_group,2,30,step,None,None,,None,None,None,1
` + epochEnd
)

func read(text string) (Workload, error) {
	return Read(textfile.File{Name: "f", Text: text}, "job", &problem.Origins{})
}

func TestLikeEpochsAfterTheFirstAreIterations(t *testing.T) {
	got, err := read(header + setUp + epoch + epoch)
	want := &workload.Job{Ranks: 8, Iterations: 2, Parallel: workload.Parallel{Tensor: 2, Expert: 4}}
	for _, work := range []workload.Work{
		{FLOPs: 2 * 8 * 2 * 64 * 32},
		{Compute: 1500 * units.Nanosecond},
		{Compute: 250 * units.Microsecond},
		{Collective: "all-gather", Group: "tensor", Size: 4096},
		{Collective: "all-to-all", Group: "expert", Size: 512},
		{Collective: "all-reduce", Group: "all", Size: barrierSize},
	} {
		want.Steps = append(want.Steps, workload.Step{Work: work})
	}
	if err != nil || !reflect.DeepEqual(got, Workload{want, true}) {
		t.Errorf("%+v, %v", got.Job, err)
	}
	got, err = read(header + setUp + epoch + strings.Replace(epoch, "512", "513", 1))
	if err != nil || got.Iterations != 0 || len(got.Steps) != 2*len(want.Steps) {
		t.Errorf("unlike epochs: %+v, %v", got.Job, err)
	}
}

func TestEachStageRunsItsOwnRows(t *testing.T) {
	got, err := read(pipelined)
	if err != nil {
		t.Fatal(err)
	}
	want := []workload.Operation{
		{Kind: "all-gather", Size: 50, Group: "tensor-0"},
		{Kind: job.Receive, Peer: 3, Size: 10, After: []int{0}},
		{Kind: job.Send, Peer: 3, Size: 20, With: []int{1}},
		{Kind: "all-reduce", Size: 30, Group: "embedding-1", After: []int{1, 2}},
	}
	groups := map[string][]int{"tensor-0": {0, 1}, "embedding-0": {0, 2}, "embedding-1": {1, 3}}
	if len(got.Schedule) != 4 || !reflect.DeepEqual(got.Schedule[1].Operations, want) ||
		!reflect.DeepEqual(got.GroupRanks, groups) || got.Schedule[3].Operations[1].Peer != 1 {
		t.Errorf("%+v", got.Job)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const reduces = "CommType.all_reduce,CommGroup.dp_group,4,8,step\n"
	for text, want := range map[string]string{
		header: "f: lists no collective",
		header + "CommType.gather,CommGroup.all,4,8,step":              `f:2: unknown comm_type "gather"`,
		header + "CommType.reduce,CommGroup.cp_group,4,8,step":         `f:2: unknown comm_group "cp_group"`,
		header + "CommType.all_reduce,CommGroup.all,4,-8,step":         `f:2: msg_size: "-8" is not a number`,
		header + "CommType.all_reduce,CommGroup.all,4,8":               "f:2: has only 4 of the header's 12 values",
		header + "CommType.computation,None,None,12,step":              `f:2: msg_size: "12" is not the shapes`,
		header + "CommType.isend,CommGroup.pp_group,1,8,a,,,send_next": "f:2: this goes to another stage",
		header + reduces + strings.Replace(reduces, "4", "2", 1):       "f:3: the data group has 2 ranks here, and 4 on line 2",
		"[rank0 ~ rank5]\n" + header + reduces:                         "f:2: has 6 ranks",
		strings.Replace(pipelined, "recv_next", "recv_prev", 1):        "f:5: stage 0 has no neighbour",
	} {
		if _, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(header + setUp + epoch)
	f.Add(pipelined)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := read(text)
		if p, ok := errors.AsType[*problem.Problem](err); err != nil && (!ok || p.File != "f") {
			t.Errorf("%v names no file", err)
		}
		if err == nil && got.Steps == nil && len(got.Schedule) != got.Ranks {
			t.Errorf("%+v", got.Job)
		}
	})
}

func TestTheHeaderMayBeInCapitals(t *testing.T) {
	w, err := read(strings.ToUpper(header) + setUp + epoch)
	plain, _ := read(header + setUp + epoch)
	if err != nil || !reflect.DeepEqual(w, plain) {
		t.Errorf("%+v and %v", w.Job, err)
	}
}

func TestNumbersAsASpreadsheetSavesThem(t *testing.T) {
	const saved = "comm_type;comm_group;comm_group_size;msg_size;_elapsed_time;algbw\n" +
		"computation;None;None;None;0,25;0,0\nall_reduce;all;4;16.777.216;None;None\n"
	got, err := read(saved)
	if err != nil || got.Steps[0].Compute != 250*units.Microsecond || got.Steps[1].Size != 16*units.MiB {
		t.Errorf("%+v, %v", got.Job, err)
	}
	_, err = read(strings.Replace(saved, "16.777.216", "16.448", 1))
	if err == nil || !strings.HasPrefix(err.Error(), `f:3: msg_size: the mark in "16.448" could be`) {
		t.Errorf("an ambiguous size: %v", err)
	}
}
