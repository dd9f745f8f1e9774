package runfolder

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/simcounters"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim"
)

const (
	someFlows = `id,src,dst,bytes,start_ns,fct_ns,ideal_ns,slowdown,status
1,'=a,h1,2000000,0,166234.567,166000,1.001413,done
2,h1,h2,10,5,,4000,,failed
`
	aSummary = `{
  "version": 1,
  "flows": 2,
  "ended": "drained"
}
`
)

func saved(t *testing.T, text string) textfile.File {
	t.Helper()
	file, err := textfile.FromBytes("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFlowsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	want := []Flow{{1, "=a", "h1", 2_000_000, 166234.567, sim.Done}, {2, "h1", "h2", 10, 0, sim.Failed}}
	for name, text := range map[string]string{
		"as written":       someFlows,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(someFlows, "\n", "\r\n"),
		"decimal commas":   strings.NewReplacer(",", ";", ".", ",").Replace(someFlows),
		"spaced thousands": strings.NewReplacer("166234.", "166\u00a0234,", ",", ";", ".", ",").Replace(someFlows),
		"a later release":  strings.NewReplacer("status\n", "status,hops\n", "done\n", "done,3\n", "failed\n", "failed,3\n").Replace(someFlows),
		"rearranged":       "Run 7\n\nStatus,FCT_ns,Bytes,Dst,Src,ID\nDone,166234.567,\"2,000,000\",h1,'=a,1\nfailed,,10,h2,h1,2\n,,,,,\n",
	} {
		if got, err := parseFlows(saved(t, text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	flows := func(from, to string) error {
		_, err := parseFlows(saved(t, strings.Replace(someFlows, from, to, 1)))
		return err
	}
	summary := func(from, to string) error {
		_, err := parseSummary(saved(t, strings.Replace(aSummary, from, to, 1)))
		return err
	}
	for want, err := range map[string]error{
		"f:1: has no header":                         flows("fct_ns", "fct"),
		`f:2: fct_ns: "NaN" is not a number`:         flows("166234.567", "NaN"),
		`f:2: fct_ns: "" is not a number`:            flows("166234.567", ""),
		"f:2: has 10 cells, and the header 9":        flows("166234.567", "166234,567"),
		`f:3: bytes: "10.5" is not a whole number`:   flows(",10,", ",10.5,"),
		"f:3: has 6 cells, and the header 9":         flows(",4000,,failed", ""),
		`f:3: status: "fai" is not`:                  flows("failed", "fai"),
		"f:4: not valid JSON: unexpected end":        summary("}\n", ""),
		"f:3: flows: unexpected string":              summary("2", `"two"`),
		"f:2: this is a run of version 2":            summary("1,\n  \"flows\": 2", "2,\n  \"flows\": []"),
		"f:1: not the summary of a run":              summary(`"version"`, `"name"`),
		"f:1: not the summary of a run, which is an": summary(aSummary, "[1]"),
	} {
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func checkProblem(t *testing.T, file textfile.File, err error) {
	t.Helper()
	p, ok := errors.AsType[*problem.Problem](err)
	if err != nil && (!ok || p.File != file.Name || p.Line < 1 || p.Line > 1+strings.Count(file.Text, "\n")) {
		t.Errorf("%q does not name a line of the file", err)
	}
}

func FuzzFlows(f *testing.F) {
	f.Add(someFlows)
	f.Fuzz(func(t *testing.T, text string) {
		file := textfile.File{Name: "f", Text: text}
		flows, err := parseFlows(file)
		checkProblem(t, file, err)
		for _, flow := range flows {
			if flow.ID < 0 || flow.Bytes < 0 || !(flow.FCTNs >= 0) || !slices.Contains(statuses, flow.Status) {
				t.Errorf("read %+v", flow)
			}
		}
	})
}

const somePorts = "device,port,peer,priority,peak_queued_bytes\nsw0,1,h0,3,120\nsw0,1,h0,4,50\nh0,1,sw0,3,0\n"

func TestAPortsPeakIsThatOfItsDeepestQueue(t *testing.T) {
	peaks, err := parsePeakQueues(textfile.File{Name: "f", Text: somePorts})
	if err != nil || len(peaks) != 1 || peaks[Port{"sw0:1", "h0"}] != 120 {
		t.Errorf("read %v, %v", peaks, err)
	}
}

func FuzzPeakQueues(f *testing.F) {
	f.Add(somePorts)
	f.Fuzz(func(t *testing.T, text string) {
		file := textfile.File{Name: "f", Text: text}
		_, err := parsePeakQueues(file)
		checkProblem(t, file, err)
	})
}

func FuzzSummary(f *testing.F) {
	f.Add(aSummary)
	f.Fuzz(func(t *testing.T, text string) {
		file := textfile.File{Name: "f", Text: text}
		summary, err := parseSummary(file)
		checkProblem(t, file, err)
		if err == nil && summary.Version != NewestVersion {
			t.Errorf("read version %d", summary.Version)
		}
	})
}

func FuzzCounters(f *testing.F) {
	f.Add(
		"time_ns,device,port,priority,tx_bytes,rx_bytes,marks,paused_ns,queued_bytes,port_xmit_wait,peak_held_bytes," +
			"pause_frames_sent,pause_frames_received,pausing_ns,ingress_drops,egress_drops,crc_errors," +
			"watchdog_detections,watchdog_restorations,stormed,link_down" +
			"\n1000,h0,1,3,9,9,0,500.5,0,0,0,2,2,900,0,0,0,0,0,0,0\n2000,leaf0,1,3,9,9,1,1000,5,0,5,2,2,0,1,1,1,1,0,1,1\n" +
			"src,dst,dscp,sent_ns,settled_ns,round_trip_ns,status\nh0,h1,26,0,1500,,lost\n")
	s, err := scenario.Parse("s.yaml", "topology: {leaf_spine: {leaves: 2, spines: 1, hosts_per_leaf: 1}}")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recording, err := simcounters.New(s)
		if err != nil {
			t.Fatal(err)
		}
		file := textfile.File{Name: "t.csv", Text: text}
		for _, err := range []error{parseCounters(file, recording.AddSample), parseProbes(file, recording.AddProbe)} {
			if err != nil && !strings.HasPrefix(err.Error(), "t.csv:") {
				t.Errorf("no place in %q", err)
			}
		}
		_, _ = recording.Diagnose(0, diagnose.Context{})
	})
}
