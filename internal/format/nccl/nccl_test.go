package nccl

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/traffic/collective"
)

const (
	header = `#                                                        out-of-place                 in-place
#       size       count   type  redop  root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)  (elements)                         (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
`
	fourRanks = `# nThread 1 nGpus 1 minBytes 8 maxBytes 67108864 step: 8(factor) warmup iters: 5 iters: 20 validation: 1
#
# Using devices
#  Rank  0 Group  0 Pid    101 on     node-a device  0 [0x1b] GPU
#  Rank  1 Group  0 Pid    102 on     node-a device  1 [0x2b] GPU
#  Rank  2 Group  0 Pid    201 on     node-b device  0 [0x1b] GPU
#  Rank  3 Group  0 Pid    202 on     node-b device  1 [0x2b] GPU
#
`
	allReduceRows = `           8           2  float    sum    -1    20.00    0.00    0.00      0    20.10    0.00    0.00      0
     1048576      262144  float    sum    -1    100.0   10.49   15.73      0    101.0   10.38   15.57      0
    67108864    16777216  float    sum    -1   2500.0   26.84   40.27      0   2510.0   26.74   40.10      0
`
	allReduceLog = fourRanks + header + allReduceRows + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 18.61\n#\n"
)

func read(name, text string) ([]Test, []*problem.Problem, error) {
	file, err := textfile.FromBytes(name, []byte(text))
	if err != nil {
		return nil, nil, err
	}
	return Read(file)
}

func mustRead(t *testing.T, text string) []Test {
	t.Helper()
	tests, warnings, err := read("log", text)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("%v %v in\n%s", err, warnings, text)
	}
	return tests
}

func outline(tests []Test) string {
	var parts []string
	for _, test := range tests {
		part := fmt.Sprintf("%s on %v:", test.Collective, test.Ranks)
		for _, row := range test.Rows {
			part += fmt.Sprintf(" %v=%.4g", row.Size, row.BusBandwidth)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func TestALogReadsTheSameHoweverItWasCaught(t *testing.T) {
	const info = "node-a:101:140 [0] NCCL INFO Launch mode Parallel\n"
	eachLine := func(prefix string) string {
		return regexp.MustCompile(`(?m)^`).ReplaceAllLiteralString(allReduceLog, prefix)
	}
	with := func(from, to string) string { return strings.Replace(allReduceLog, from, to, 1) }
	for name, text := range map[string]string{
		"clean":                allReduceLog,
		"rows alone":           allReduceRows,
		"pasted":               "\ufeffme@login:~$ srun all_reduce_perf -b 8\r\n" + strings.ReplaceAll(allReduceLog, "\n", "\r\n") + "me@login:~$ ",
		"from a web page":      strings.NewReplacer("  ", " ", "# ", "").Replace(allReduceLog),
		"srun":                 eachLine(" 0: "),
		"mpirun":               eachLine("[1,0]<stdout>:"),
		"kubectl":              eachLine("[pod/launcher/mpi] 2025-03-01T10:00:00.5Z "),
		"a tag within a row":   strings.Replace(eachLine("[1,0]<stdout>:"), "-1    100.0", "-1[1,0]<stdout>:    100.0", 1),
		"lines between rows":   with("     1048576 ", info+"NCCL version 2.21.5+cuda12.4\n     1048576 "),
		"a line within a row":  with("-1    100.0", "-1"+info+info+"    100.0"),
		"one with a timestamp": with("-1    100.0", "-1[2025-03-01 10:00:00] "+info+"    100.0"),
		"one after a half":     with("15.73      0", "15.73      0"+info),
		"a version within":     with("-1    20.00", "-1NCCL version 2.21.5\n    20.00"),
		"timestamps":           strings.ReplaceAll(allReduceLog, "      0\n", "      0  2025-03-01 10:00:00\n"),
		"a shortened list":     regexp.MustCompile(`(?m)^#  Rank  [23].*`).ReplaceAllString(allReduceLog, "..."),
		"only its first rank":  regexp.MustCompile(`(?m)^#  Rank  [123].*`).ReplaceAllString(allReduceLog, "..."),
		"scientific":           with("2500.0", "2.5000e+03"),
		"named":                "# Collective test starting: ./all_reduce_perf_mpi\n" + allReduceLog + "# Collective test concluded: all_reduce_perf_mpi\n",
		"the error column":     strings.NewReplacer("    -1", "", "root", "", "#wrong", "error", "      0", "  2e-07", "Group  0 ", "").Replace(allReduceLog),
	} {
		if got := outline(mustRead(t, text)); got != "all-reduce on 4: 8B=0.0006 1MiB=15.73 64MiB=40.27" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestTheCollectiveIsToldFromItsRows(t *testing.T) {
	const old, oldWithRedop = "# size count type time algbw busbw error\n", "# size count type redop time algbw busbw error\n"
	for _, c := range []struct{ want, text string }{
		{"all-gather on 8", "8000000 250000 float none -1 200.0 40.00 35.00 0 200.0 40.00 35.00 0"},
		{"all-to-all on 8", "8000000 250000 float none -1 200.0 40.00 35.00 0 200.0 40.00 35.00 N/A"},
		{"all-to-all on 8", "8000000 250000 float none -1 200.0 40.00 35.00 0 199 201 201 0.3 200.0 40.00 35.00 N/A 199 201 201 0.3"},
		{"all-to-all on 8", "$ mpirun alltoall_perf -c 0\n8000000 250000 float none -1 200.0 40.00 35.00 N/A 200.0 40.00 35.00 N/A"},
		{"reduce-scatter on 8", "8000000 500000 bfloat16 sum -1 200.0 40.00 35.00 N/A 200.0 40.00 35.00 N/A"},
		{"broadcast on 4", fourRanks + "8000000 2000000 float none 0 200.0 40.00 40.00 0 200.0 40.00 40.00 0"},
		{"send-receive on 2 or more", "8000000 2000000 float sum -1 200.0 40.00 40.00 0 200.0 40.00 40.00 N/A"},
		{"send-receive on 4", fourRanks + "8000000 2000000 float sum -1 200.0 40.00 40.00 N/A 200.0 40.00 40.00 N/A"},
		{"all-reduce on 2", "8000000 2000000 float sum -1 200.0 40.00 40.00 0 200.0 40.00 40.00 0"},
		{"all-reduce on 2", strings.Replace(fourRanks, "Group  0", "Group  1", 2) + "8 2 float sum -1 20.0 0.00 0.00 0 20.0 0.00 0.00 0"},
		{"all-reduce on 485 to 592", "8000000 2000000 float sum -1 200.0 40.00 79.85 0 200.0 40.00 79.85 0"},
		{"all-gather on 8", old + "8000000 250000 float 200.0 40.00 35.00 0e+00 200.0 40.00 35.00 0e+00"},
		{"all-gather on 8", old + "8000000 250000 float 200.0 35.00 35.00 0e+00 200.0 35.00 35.00 0e+00"},
		{"all-to-all on 8", oldWithRedop + "8000000 250000 float 200.0 40.00 35.00 0e+00 200.0 40.00 35.00 1e+00"},
		{"send-receive on 2 or more", old + "800000000 200000000 float 20000 40.00 40.00 0e+00 20000 40.00 40.00 1e+00"},
		{"broadcast on 2 or more", "8000000 2000000 float 3 200.0 40.00 40.00 0e+00 200.0 40.00 40.00 0e+00"},
	} {
		if got := outline(mustRead(t, c.text)); !strings.HasPrefix(got, c.want+":") {
			t.Errorf("got %s, want %s from %s", got, c.want, c.text)
		}
	}
}

const unchecked = "8000000 250000 float none -1 200.0 40.00 35.00 N/A 200.0 40.00 35.00 N/A\n"

func TestAFileNameDecidesWhatTheRowsCannot(t *testing.T) {
	tests, _, err := read("all_gather/AllToAll-8.txt", allReduceLog+unchecked)
	got := outline(tests)
	if err != nil || !strings.HasPrefix(got, "all-reduce on 4") || !strings.HasSuffix(got, "all-to-all on 8: 8MB=35") {
		t.Error(got, err)
	}
}

func TestWhatCannotBeUsedIsNamedWithItsLine(t *testing.T) {
	for want, text := range map[string]string{
		"log:1: nothing tells whether this test is of all_gather_perf or of alltoall_perf": unchecked,
		"log:1: this test is of no collective":                                             "8000 2000 float sum 0 20.0 0.40 0.40 0 20.0 0.40 0.40 0",
		"log:2: this test is of gather_perf":                                               "# Collective test starting: gather_perf\n" + unchecked,
		"log:2: the count, algbw and busbw of this test fit no":                            "# Collective test starting: all_reduce_perf\n" + unchecked,
		"log:2: this test ran on one rank":                                                 "# Rank 0 Pid 7 on a\n8000 2000 float sum -1 20.0 0.40 0.00 0",
		"log:1: this row is cut short":                                                     "8000 2000 float sum -1 20.0 0.40 0.",
	} {
		if _, _, err := read("log", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		// Beside a good test it is only a warning.
		tests, warnings, err := read("log", text+"\n"+allReduceLog)
		if err != nil || len(tests) != 1 || len(warnings) != 1 || !strings.HasPrefix(warnings[0].Error(), want) {
			t.Errorf("got %v and %v, want the warning %s", err, warnings, want)
		}
	}
	for want, text := range map[string]string{
		"log:1: has no results":                       fourRanks + header,
		`log:13: busbw: "15,73" is not a number`:      strings.Replace(allReduceLog, "15.73", "15,73", 1),
		"log:13: size: 1048577 bytes do not go":       strings.Replace(allReduceLog, " 1048576 ", " 1048577 ", 1),
		"log:1: size: 99999999999999999999 is too":    "99999999999999999999 2 float sum",
		"log:1: these are the columns of nccl-tests ": "# bytes N type op time algbw busbw res\n",
	} {
		if _, _, err := read("log", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// However its figures were rounded, a log allows the true number of ranks.
func TestRoundingNeverRulesOutTheTruth(t *testing.T) {
	for seed := range uint64(300) {
		dice := rand.New(rand.NewPCG(seed, 0))
		ranks := 3 + dice.IntN(2<<dice.IntN(12))
		rate := 1 + 400*dice.Float64()
		var text string
		var want []float64
		for size := 8; size <= 1<<33; size *= 4 {
			time := 20 + float64(size)/rate/1e3
			algbw := float64(size) / time / 1e3
			want = append(want, algbw*2*float64(ranks-1)/float64(ranks))
			half := fmt.Sprintf(" %.1f %.2f %.2f 0", time, algbw, want[len(want)-1])
			text += fmt.Sprintln(size, size/4, "float sum -1", half, half)
		}
		test := mustRead(t, text)[0]
		if test.Collective != collective.AllReduce || test.Ranks.distance(ranks) > 0 ||
			ranks < 12 && test.Ranks != exactly(ranks) {
			t.Fatalf("seed %d: %d ranks are read as %s on %v", seed, ranks, test.Collective, test.Ranks)
		}
		for i, row := range test.Rows {
			if math.Abs(row.BusBandwidth-want[i]) > 0.0051 {
				t.Fatalf("seed %d: %v, want %v", seed, row, want[i])
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(allReduceLog)
	f.Add("# Collective test starting: alltoall_perf\n" + unchecked)
	f.Add("8 2 float sumn:1:2 [0] NCCL INFO x\n 1e+01 0.00 0.00 0e+00")
	f.Fuzz(func(t *testing.T, text string) {
		tests, _, err := Read(textfile.File{Name: "log", Session: text})
		p, ok := errors.AsType[*problem.Problem](err)
		if err != nil && (!ok || p.Line < 1 || p.Line > 1+strings.Count(text, "\n")) || err == nil && tests == nil {
			t.Fatalf("%v does not name a line of the file", err)
		}
		for _, test := range tests {
			if test.Ranks.Least < 2 || test.Ranks.Most < test.Ranks.Least || test.step() == "" {
				t.Errorf("read %+v", test)
			}
			for _, row := range test.Rows {
				if row.Size <= 0 || !(row.BusBandwidth >= 0) || math.IsInf(row.BusBandwidth, 0) {
					t.Errorf("read %+v", row)
				}
			}
		}
	})
}

func TestARowDoesNotTakeTheFiguresOfAnother(t *testing.T) {
	const begun = "# Collective test starting: all_reduce_perf\n8000 2000 float sum -1 20.0 0.40 0.40 0\n" +
		"16000 4000 float sum -1\n"
	for rest, rows := range map[string]int{"32.0 0.50 0.50 0\n": 2, "64.0 1.00 1.00 0\n": 1} {
		tests, warnings, err := read("log", begun+rest)
		if err != nil || len(tests[0].Rows) != rows || len(warnings) != 2-rows {
			t.Errorf("%q: got %v, %v, %v", rest, tests, warnings, err)
		}
	}
}
