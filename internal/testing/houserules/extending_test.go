package houserules

import (
	"bufio"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	// fileBlock is a fenced block whose first line is a comment with the file's name.
	fileBlock    = regexp.MustCompile("(?s)```\\w+\n((?://|#) (\\S+)\n.*?)```")
	requirements = regexp.MustCompile(`(?s)require \(.*?\)\n`)
	// promptedCommand captures a command, with its continued lines, and the output that is shown under it.
	promptedCommand = regexp.MustCompile(`(?m)^    \$ ((?:.*\\\n)*.*)\n((?:    [^$].*\n)*)`)
)

func TestThePageOnExtendingWorksInItsOwnModule(t *testing.T) {
	followPage(t, "simulate/extending.md")
}

func TestTheServerOnThePageOfVerbsServesItsClients(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the software device needs Linux")
	}
	followPage(t, "reference/verbs.md")
}

// followPage writes the files of a page into a module, runs its commands there, and returns the module's folder.
func followPage(t *testing.T, name string) string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	page := readText(t, docsPath+"/"+name)
	dir := writeModule(t, page)
	linesShown := 0
	for _, match := range promptedCommand.FindAllStringSubmatch(page, -1) {
		command := match[1]
		if command == "go mod tidy" {
			continue // it needs the network; the checkout's go.sum and -mod=mod stand in for it
		}
		shown := slices.Collect(strings.Lines(match[2]))
		linesShown += len(shown)
		if server, isInBackground := strings.CutSuffix(command, " &"); isInBackground {
			defer startServer(t, shellIn(t, dir, "exec "+server), shown)()
			continue
		}
		printed, err := shellIn(t, dir, command).Output()
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		for _, line := range shown {
			if !strings.Contains(string(printed), strings.TrimSpace(line)) {
				t.Errorf("the page shows %q, but %s printed:\n%s", line, command, printed)
			}
		}
	}
	if linesShown == 0 {
		t.Error("found no output on the page")
	}
	return dir
}

func shellIn(t *testing.T, dir, command string) *exec.Cmd {
	shell := exec.CommandContext(t.Context(), "sh", "-c", command)
	shell.Dir = dir
	shell.Stderr = t.Output()
	shell.Env = append(shell.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS="+os.Getenv("GOFLAGS")+" -mod=mod")
	return shell
}

// startServer waits for the first line that is shown. Finish waits for the others, in any order, and ends the server.
func startServer(t *testing.T, server *exec.Cmd, shown []string) (finish func()) {
	t.Helper()
	out, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	expect := func(wanted []string) {
		patience := time.AfterFunc(30*time.Second, func() { _ = server.Process.Kill() })
		defer patience.Stop()
		for range wanted {
			isNext := func(line string) bool { return strings.TrimSpace(line) == lines.Text() }
			if !lines.Scan() || !slices.ContainsFunc(wanted, isNext) {
				t.Errorf("the page shows %q, but the server printed %q", wanted, lines.Text())
			}
		}
	}
	expect(shown[:1])
	return func() {
		expect(shown[1:])
		_ = server.Process.Kill()
		_ = server.Wait() // which reports the kill
	}
}

// writeModule writes the page's files into a new folder, as a module that uses this checkout.
func writeModule(t *testing.T, page string) string {
	t.Helper()
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"go.sum": readText(t, filepath.Join(checkout, "go.sum"))}
	for _, block := range fileBlock.FindAllStringSubmatch(page, -1) {
		code := block[1]
		name := block[2]
		formatted, _ := format.Source([]byte(code))
		if strings.HasSuffix(name, ".go") && string(formatted) != code {
			t.Errorf("%s is not as gofmt writes it", name)
		}
		files[name] = code
	}
	files["go.mod"] = strings.Replace(files["go.mod"], "../sluice", strconv.Quote(checkout), 1)
	// With all its requirements listed, as go mod tidy would leave them, a build looks up no module that it does not use.
	files["go.mod"] += strings.Join(requirements.FindAllString(readText(t, filepath.Join(checkout, "go.mod")), -1), "")
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
