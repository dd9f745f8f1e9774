package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/examples"
)

// leastLinesRun keeps the reasons for not running a line from swallowing the manual.
const leastLinesRun = 55

const isSlow = "is slow"

// pace says whether a test can run a command line.
type pace int

const (
	unlisted pace = iota
	quick
	slow    // run under the tag integration
	covered // every study: the tests of internal/study/reproduce run those
	live    // it serves, or needs a peer, a device or a cluster: never run
)

func paceOf(cmd *cobra.Command) pace {
	given := cmd.Flags().Changed
	switch name := cmd.Name(); {
	case given("help"), name == "bgp" && given("from"), !cmd.HasParent(), cmd.Parent().Name() == "completion":
		return quick
	case slices.Contains([]string{"agent", "bgp", "perf", "ping", "watch"}, name), given("slurm"):
		return live
	case name == "reproduce" && cmd.Flags().NArg() == 0 && !given("out"):
		return covered
	case slices.Contains([]string{"reproduce", "sweep", "tune"}, name):
		return slow
	case slices.Contains([]string{"check", "compare", "plot", "decode", "diagnose", "example", "help", "import", "plan", "route", "schema", "sim", "version"}, name):
		return quick
	}
	return unlisted
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range allCommands(rootCommand(nil, nil, nil)) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s needs an Example that uses it", cmd.CommandPath())
		}
	}
}

// parseOnly does all that comes before a command's work. Arguments may be missing unless the line is whole.
func parseOnly(args []string, whole bool) (*cobra.Command, error) {
	cmd, rest, err := rootCommand(args, io.Discard, io.Discard).Find(args)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	err = cmd.ParseFlags(rest)
	switch {
	case err != nil && (whole || strings.HasPrefix(err.Error(), "unknown")):
		return nil, err
	case !whole || cmd.Flags().Changed("help"):
		return cmd, nil
	}
	return cmd, errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, p := range manualPages(t) {
		for i, line := range slices.Concat(p.lines, p.mentions) {
			for _, words := range line.commands() {
				if len(words) == 0 || words[0] != "sluice" {
					continue
				}
				if cmd, err := parseOnly(words[1:], i < len(p.lines)); err != nil {
					t.Errorf("%s: %s\n%v", line.place, line.text, err)
				} else if i < len(p.lines) && paceOf(cmd) == unlisted {
					t.Errorf("%s: add %s to paceOf in manual_test.go, as quick, slow or live", line.place, cmd.Name())
				}
			}
		}
	}
}

func TestTheManualsCommandsRun(t *testing.T) {
	if ran := followPages(t, manualPages(t), quick); ran < leastLinesRun && !t.Failed() {
		t.Errorf("only %d lines ran, of at least %d; -v says why the others did not", ran, leastLinesRun)
	}
}

// followPages types each page's lines in order, in a folder of its own that has a copy of examples.
func followPages(t *testing.T, pages []page, slowest pace) int {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	var ran atomic.Int64
	t.Run("page", func(t *testing.T) {
		for _, p := range pages {
			t.Run(filepath.Base(p.name), func(t *testing.T) {
				t.Parallel()
				r := newReader(t, p, slowest)
				for _, line := range p.lines {
					switch excuse, err := r.follow(t.Context(), line); {
					case err != nil:
						t.Fatalf("%s: %s\n%v", line.place, line.text, err)
					case excuse != "" && excuse != isSlow && strings.HasPrefix(p.name, "docs/start/"):
						t.Fatalf("%s: a tutorial's line must run, and this one %s: %s", line.place, excuse, line.text)
					case excuse != "":
						t.Logf("%s: not run, as it %s: %s", line.place, excuse, line.text)
					case !preparation.MatchString(line.text):
						ran.Add(1)
					}
				}
			})
		}
	})
	t.Logf("%d lines ran", ran.Load())
	return int(ran.Load())
}

// reader is someone who follows a page.
type reader struct {
	dir     string
	slowest pace
	notMade []string // what lines that did not run would have written
}

func newReader(t *testing.T, p page, slowest pace) *reader {
	t.Helper()
	r := &reader{dir: t.TempDir(), slowest: slowest}
	var err error
	if slices.ContainsFunc(p.lines, func(l shellLine) bool { return strings.Contains(l.text, "examples") }) {
		err = os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS("../../examples"))
	}
	for name, text := range p.files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var (
	written     = regexp.MustCompile(`(?:--out[ =]|> *)(\S+)`)
	outsidePath = regexp.MustCompile(`[ =>'"](/|~|\.\.)|://`)
	tuneCall    = regexp.MustCompile(`sluice tune [^#|;&>]*`)
	missingFile = regexp.MustCompile(`(\S+): no such (?:file|folder)`)
)

// shortSearch is the least that still goes through a search and a final.
const shortSearch = " --runs 31 --seeds 2 "

// smallTutorial puts a job of 128 GPUs on each fabric of the tutorial, whose own job takes minutes.
var smallTutorial = strings.NewReplacer("examples/fabrics/job.yaml",
	"examples/fabrics/job.yaml --set workload.0.job.ranks=128 --set workload.0.job.training.global_batch=16")

// follow runs a line, or says why it cannot be run.
func (r *reader) follow(ctx context.Context, line shellLine) (excuse string, err error) {
	excuse = r.excuse(line)
	if excuse == "" {
		excuse, err = r.run(ctx, line)
	}
	if match := written.FindStringSubmatch(line.text); excuse != "" && match != nil && !r.has(match[1]) {
		r.notMade = append(r.notMade, match[1])
	}
	return excuse, err
}

func (r *reader) excuse(line shellLine) string {
	for _, words := range line.commands() {
		if len(words) == 0 || words[0] != "sluice" && !preparation.MatchString(words[0]+" ") {
			return "needs another program"
		}
		if i := slices.IndexFunc(words[1:], r.wasNotMade); i >= 0 && !strings.Contains(line.text, "--out "+words[1+i]) {
			return "needs " + words[1+i] + ", from a line that did not run"
		}
		if words[0] != "sluice" {
			continue
		}
		switch cmd, err := parseOnly(words[1:], true); {
		case err != nil || paceOf(cmd) == unlisted:
			return "fails TestTheManualsCommandsParse"
		case paceOf(cmd) == live:
			return "serves, or needs a peer, a device or a cluster"
		case paceOf(cmd) == covered:
			return "is covered by the tests of internal/study/reproduce"
		case paceOf(cmd) > r.slowest:
			return isSlow
		}
	}
	switch typed, _, _ := strings.Cut(line.text, " #"); {
	case strings.ContainsAny(typed, "$`"):
		return "needs another program"
	case outsidePath.MatchString(typed):
		return "reaches outside its folder"
	}
	return ""
}

func (r *reader) wasNotMade(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return slices.Contains(r.notMade, first) && !r.has(first)
}

func (r *reader) has(path string) bool {
	_, err := os.Stat(filepath.Join(r.dir, path))
	return err == nil
}

func (r *reader) run(ctx context.Context, line shellLine) (excuse string, err error) {
	words := line.commands()[0]
	if words[0] == "cd" {
		if !r.has(words[1]) {
			return "", errors.New("no such folder")
		}
		r.dir = filepath.Join(r.dir, words[1])
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	shortened := tuneCall.ReplaceAllString(smallTutorial.Replace(line.text), "$0"+shortSearch)
	shell := exec.CommandContext(ctx, "sh", "-c", shortened)
	shell.Dir = r.dir
	shell.Stdout = &stdout
	shell.Stderr = &stderr
	shell.WaitDelay = time.Second
	// Trouble is what many lines are there to show, but from a sweep it would hide runs that failed.
	mayFindTrouble := words[0] == "sluice" && !slices.Contains(words, "sweep")
	err = shell.Run()
	if err == nil || mayFindTrouble && shell.ProcessState.ExitCode() == exitTrouble {
		return "", line.checkOutput(stdout.String())
	}
	match := missingFile.FindStringSubmatch(stderr.String())
	if match == nil || !strings.Contains(line.text, match[1]) {
		return "", fmt.Errorf("%w: %s", err, &stderr)
	}
	first, _, _ := strings.Cut(match[1], "/")
	if r.has(first) {
		return "", fmt.Errorf("neither the repository nor an earlier line puts %s in %s", match[1], first)
	}
	if file, _, isExample := examples.Find(first); isExample && file == first {
		return "", fmt.Errorf("nothing has written %s; put this line before it: sluice example %s > %[1]s",
			file, strings.TrimSuffix(file, ".yaml"))
	}
	return "needs the user's " + match[1], nil
}

func TestAReaderTellsFaultsFromExcuses(t *testing.T) {
	r := newReader(t, page{files: map[string]string{"bad.yaml": "colour: red"}}, quick)
	for _, c := range []struct{ line, want string }{
		{"sluice example --out here", "ran"},
		{"sluice check mine --json > findings.json", "excuse: needs the user's mine"},
		{"sluice sim here/incats.yaml", "fault: neither the repository"},
		{"sluice sim incast.yaml", "fault: nothing has written incast.yaml"},
		{"sluice sim bad.yaml", "fault: exit status 2"},
		{"sluice sim here/incast.yaml --set cc.algorithm=nonesuch", "fault: exit status 2"},
		{"sluice reproduce --out all", "excuse: is slow"},
		{"sluice sim all/one.yaml", "excuse: needs all/one.yaml, from"},
	} {
		got := "ran"
		if excuse, err := r.follow(t.Context(), shellLine{text: c.line}); err != nil {
			got = "fault: " + err.Error()
		} else if excuse != "" {
			got = "excuse: " + excuse
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
	for line, want := range map[string]string{
		"sluice ping --bind 127.0.0.1": "serves", "sluice reproduce": "is covered", "sudo sluice version": "needs another", "cat x | sluice decode -": "needs another",
		"sluice example --out /srv": "reaches outside", "rm -r ../x": "reaches outside", `sluice example "$(cat x)"`: "needs another",
	} {
		if got := r.excuse(shellLine{text: line}); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	for _, line := range []string{"simulate a", "sim", "sim a b", "sim a --colour", "sim a --seed x", "check a --json --sarif"} {
		if _, err := parseOnly(strings.Fields(line), true); err == nil {
			t.Errorf("sluice %s parses", line)
		}
	}
}
