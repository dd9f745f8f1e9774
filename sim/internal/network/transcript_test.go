package network

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/model"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/internal/traffic"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/sim/internal/packet"
	"github.com/sluice/sluice/sim/internal/record"
	"github.com/sluice/sluice/sim/internal/wire"
	"github.com/sluice/sluice/units"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the transcripts; keep the result only if the story still holds")

// A transcript in testdata is a scenario, a line of "---", and then comments and commands. What a
// command prints follows it, indented.
//
//	tap HOST      watch the frames of a host's first port too
//	until TIME    run on, and list the pauses and frames since the last such command
//	queues        list the switches' queues that hold something then
//	flows         list the flows as they stand then
//	finish        say how the run ended
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := retell(t, string(want))
			if *rewrite {
				err = os.WriteFile(path, []byte(got), 0o600)
			} else if got != string(want) {
				t.Errorf("the story is now:\n%s", got)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func compile(t *testing.T, text string) *model.Model {
	t.Helper()
	s, err := scenario.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// stops is an Observer that halts a run at given times.
type stops struct {
	times []units.Time
	visit func()
}

func (s *stops) NextSample() units.Time {
	if len(s.times) == 0 {
		return units.Never
	}
	return s.times[0]
}

func (s *stops) Sample() {
	s.visit()
	s.times = s.times[1:]
}

func (*stops) Progress() {}

// story is what a run showed.
type story struct {
	*Network
	events []event
	scenes []scene // at each "until" that the run reached, and then at its end
	ending record.Ending
}

type event struct {
	at   units.Time
	text string
}

type scene struct{ queues, flows []string }

// retell runs a transcript, and returns it with what its commands print now.
func retell(t *testing.T, transcript string) string {
	t.Helper()
	head, body, _ := strings.Cut(transcript, "---\n")
	script := slices.DeleteFunc(strings.SplitAfter(body, "\n"), func(line string) bool {
		return strings.HasPrefix(line, " ")
	})
	s, times := play(t, compile(t, head), script)
	told := head + "---\n"
	present := -1
	for _, line := range script {
		var output []string
		switch verb, _, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case "until":
			present = min(present+1, len(s.scenes)-1)
			output = s.takeEventsBefore(times[0])
			times = times[1:]
		case "queues":
			output = s.scenes[present].queues
		case "flows":
			output = s.scenes[present].flows
		case "finish":
			present = len(s.scenes) - 1
			output = s.conclusion()
		case "tap", "#", "":
		default:
			t.Fatalf("unknown command %q", line)
		}
		told += line
		for _, text := range output {
			told += "    " + text + "\n"
		}
	}
	return told
}

// play runs the network once, and returns the times of the script's "until" commands too.
func play(t *testing.T, m *model.Model, script []string) (s *story, times []units.Time) {
	t.Helper()
	s = new(story)
	s.Network = New(m, Config{Tuning: DefaultTuning, OnPause: s.notePause})
	for _, line := range script {
		switch verb, argument, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case "until":
			at, err := units.ParseTime(argument)
			if err != nil {
				t.Fatal(err)
			}
			times = append(times, at)
		case "tap":
			host := slices.IndexFunc(m.Graph.Nodes, func(node graph.Node) bool { return node.Name == argument })
			s.Tap(m.Graph.Nodes[host].FirstPort, s.noteFrame)
		}
	}
	s.ending = s.Run(t.Context(), &stops{times: times, visit: s.noteScene})
	s.noteScene()
	slices.SortStableFunc(s.events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return s, times
}

func (s *story) link(id graph.PortID) (from, to string) {
	g := s.Model.Graph
	return g.Nodes[g.Ports[id].Node].Name, g.Nodes[g.Ports[id].PeerNode].Name
}

func (s *story) notePause(change wire.PauseChange) {
	paused, pauser := s.link(change.Port)
	verb := "resumes"
	if change.Paused {
		verb = "pauses"
	}
	s.events = append(s.events, event{change.At, fmt.Sprintf("%s %s %s", pauser, verb, paused)})
}

// noteFrame numbers the packets of a flow from zero.
func (s *story) noteFrame(seen *wire.Sighting) {
	if seen.IsPause {
		return
	}
	sequence := seen.Packet.Sequence
	names := map[transport.Opcode]string{transport.Acknowledge: "ACK", packet.Nak: "NAK", packet.CNP: "CNP"}
	name := cmp.Or(names[sequence.Opcode()], "data")
	number := sequence.PSN().Sub(s.Hosts.FirstPSN(seen.Packet.Flow))
	from, to := s.link(seen.From)
	s.events = append(s.events, event{seen.At, fmt.Sprintf("%s > %s  %s %d", from, to, name, number)})
}

func (s *story) noteScene() {
	var now scene
	g := s.Model.Graph
	for id, lane := range s.Lanes {
		if int(id) < g.HostPorts() || s.Switches.Occupancy(id, lane).Queued == 0 {
			continue
		}
		from, to := s.link(id)
		line := fmt.Sprintf("%s holds %d bytes for %s", from, s.Switches.Occupancy(id, lane).Queued, to)
		if s.Wire.Port(id).Paused.Has(lane) {
			line += ", paused"
		}
		now.queues = append(now.queues, line)
	}
	for id, flow := range s.Model.Traffic.Flows {
		outcome := s.Hosts.Outcome(traffic.FlowID(id), s.Now, true)
		line := fmt.Sprintf("%s to %s: %d of %d bytes acknowledged",
			g.Nodes[flow.Src].Name, g.Nodes[flow.Dst].Name, outcome.Acked, flow.Size)
		if outcome.State == record.Done {
			line += ", done at " + microseconds(outcome.End)
		}
		now.flows = append(now.flows, line)
	}
	s.scenes = append(s.scenes, now)
}

func (s *story) takeEventsBefore(end units.Time) (lines []string) {
	for ; len(s.events) > 0 && s.events[0].at < end; s.events = s.events[1:] {
		lines = append(lines, fmt.Sprintf("%10s  %s", microseconds(s.events[0].at), s.events[0].text))
	}
	if lines == nil {
		return []string{"nothing happens"}
	}
	return lines
}

func (s *story) conclusion() []string {
	var drops int64
	for id, lane := range s.Lanes {
		if mishaps := s.Wire.Mishaps(id, lane); mishaps != nil {
			drops += mishaps.Dropped()
		}
	}
	endings := map[record.Ending]string{record.Drained: "drained", record.Deadlocked: "deadlocked"}
	hosts := s.Totals().Hosts
	lines := []string{fmt.Sprintf("%s; drops %d, NAKs %d, timeouts %d, packets resent %d",
		cmp.Or(endings[s.ending], "ended otherwise"), drops, hosts.Naks, hosts.Timeouts, hosts.Resends)}
	for _, deadlock := range s.deadlocks {
		var cycle []string
		for _, id := range deadlock.Ports {
			from, _ := s.link(id)
			cycle = append(cycle, from)
		}
		lines = append(lines, fmt.Sprintf("the cycle %s closed at %s",
			strings.Join(cycle, " > "), microseconds(deadlock.Closed)))
	}
	return lines
}

func microseconds(t units.Time) string {
	return fmt.Sprintf("%.2f us", float64(t)/float64(units.Microsecond))
}
