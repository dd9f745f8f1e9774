//go:build integration

package main

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testing/needs"
)

const (
	module = "github.com/sluice/sluice"
	tag    = "v0.3.0-rc.1"
)

func must(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	out, err := run(dir, env, program, args...)
	if err != nil {
		t.Fatal(err, "\n", out)
	}
	return out
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// taggedCopy makes a repository of the working tree as it is, committed or not.
func taggedCopy(t *testing.T) (dir, commit string) {
	t.Helper()
	dir = t.TempDir()
	must(t, dir, nil, "git", "init", "--quiet")
	must(t, "../..", nil, "git", "--git-dir", filepath.Join(dir, ".git"), "--work-tree", ".", "add", "--all")
	must(t, dir, nil, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet",
		"--message", "Test")
	must(t, dir, nil, "git", "reset", "--quiet", "--hard")
	must(t, dir, nil, "git", "tag", tag)
	return dir, must(t, dir, nil, "git", "rev-parse", "HEAD")
}

func TestEveryWayOfInstalling(t *testing.T) {
	for _, program := range []string{"git", "dpkg", "rpm", "tar", "sha256sum"} {
		needs.Program(t, program)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	repository, commit := taggedCopy(t)
	dist := t.TempDir()
	here := []string{"linux/" + runtime.GOARCH}
	if err := release(repository, dist, here, t.Output(), t.Output()); err != nil {
		t.Fatal(err)
	}
	must(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	// The flags of a release, so that its compiled packages serve again.
	alike := append((&build{system: "linux", arch: runtime.GOARCH}).env(), "GOFLAGS=-trimpath -modcacherw -ldflags=-s")

	t.Run("the package", func(t *testing.T) {
		testPackage(t, filepath.Join(dist, "sluice_0.3.0~rc.1_"+runtime.GOARCH+".deb"), commit)
	})
	t.Run("the RPM", func(t *testing.T) {
		arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
		testRPM(t, filepath.Join(dist, "sluice-0.3.0~rc.1-1."+arch+".rpm"), commit)
	})
	t.Run("the archive", func(t *testing.T) {
		dir := t.TempDir()
		name := "sluice_0.3.0-rc.1_linux_" + runtime.GOARCH
		must(t, dir, nil, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
		binary := filepath.Join(dir, name, "sluice")
		useInstalled(t, binary, tag, commit)
		checkStatic(t, binary)
		checkNotices(t, binary, read(t, dir, name, "THIRD-PARTY-NOTICES"))
		if read(t, dir, name, "LICENSE") != read(t, "../../LICENSE") {
			t.Error("its licence differs")
		}
	})
	// Go zips the module to fetch it, and refuses names that a zip may not have, and a go.mod with replace lines.
	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		downloads := filepath.Join(must(t, ".", nil, "go", "env", "GOMODCACHE"), "cache/download")
		must(t, repository, nil, "go", "mod", "download")
		must(t, bin, append([]string{
			"GOBIN=" + bin,
			"GOMODCACHE=" + t.TempDir(),
			"GOPROXY=file://" + downloads,
			"GONOPROXY=" + module,
			"GOSUMDB=off",
			"GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf",
			"GIT_CONFIG_VALUE_0=https://" + module,
		}, alike...), "go", "install", module+"/cmd/sluice@"+tag)
		useInstalled(t, filepath.Join(bin, "sluice"), tag, "")
	})
	if err := os.WriteFile(filepath.Join(repository, "docs/start/install.md"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Run("go build, with a change", func(t *testing.T) {
		binary := filepath.Join(t.TempDir(), "sluice")
		must(t, repository, alike, "go", "build", "-o", binary, mainPackage)
		useInstalled(t, binary, tag+"+dirty", commit)
	})
	t.Run("a second release has the same bytes", func(t *testing.T) {
		t.Setenv("GOFLAGS", "-tags=checked")
		t.Setenv("TZ", "Asia/Tokyo")
		var sums, warnings strings.Builder
		if err := release(repository, t.TempDir(), here, &sums, io.MultiWriter(&warnings, t.Output())); err != nil {
			t.Fatal(err)
		}
		if sums.String() != read(t, dist, "SHA256SUMS") || !strings.Contains(warnings.String(), "not committed") {
			t.Errorf("got\n%s", &sums)
		}
	})
}

// useInstalled runs the training example in an empty folder, and asks the binary what it is.
func useInstalled(t *testing.T, binary, release, commit string) {
	t.Helper()
	dir := t.TempDir()
	must(t, dir, nil, binary, "example", "training", "--out", ".")
	type job struct{ Name, Status string }
	type answers struct {
		Unfinished, Failed            int
		Jobs                          [2]job
		Release, Commit, Go, Platform string
		Libibverbs                    bool
	}
	var got answers
	if err := errors.Join(
		json.Unmarshal([]byte(must(t, dir, nil, binary, "sim", "training.yaml", "--json", "--out", "run")), &got),
		json.Unmarshal([]byte(must(t, dir, nil, binary, "version", "--json")), &got)); err != nil {
		t.Fatal(err)
	}
	want := answers{
		Jobs:    [2]job{{"model", "done"}, {"sweep", "done"}},
		Release: release, Commit: commit, Go: runtime.Version(), Platform: "linux/" + runtime.GOARCH,
	}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !strings.Contains(read(t, dir, "run/report.html"), "<script") {
		t.Error("the report lacks its scripts")
	}
}

func testPackage(t *testing.T, deb, commit string) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "var/lib/dpkg"), 0o777); err != nil {
		t.Fatal(err)
	}
	dpkg := func(args ...string) string {
		options := []string{"--root=" + root, "--log=" + os.DevNull, "--force-not-root", "--force-bad-path"}
		return must(t, root, nil, "dpkg", append(options, args...)...)
	}
	dpkg("--install", deb)
	if changed := dpkg("--verify", "sluice"); changed != "" {
		t.Error(changed)
	}
	dpkg("--compare-versions", must(t, root, nil, "dpkg-deb", "--field", deb, "Version"), "lt", "0.3.0")
	binary := filepath.Join(root, "usr/bin/sluice")
	useInstalled(t, binary, tag, commit)
	checkNotices(t, binary, read(t, root, "usr/share/doc/sluice/copyright"))
	must(t, filepath.Join(root, "usr/share/doc/sluice"), nil, binary, "plan", "examples/site", "--chip", "spectrum3")
	for shell, path := range map[string]string{
		"bash": "bash-completion/completions/sluice", "zsh": "zsh/vendor-completions/_sluice", "fish": "fish/vendor_completions.d/sluice.fish",
	} {
		if strings.TrimSpace(read(t, root, "usr/share", path)) != must(t, root, nil, binary, "completion", shell) {
			t.Errorf("%s is not what sluice completion %s prints", path, shell)
		}
	}
	checkUnits(t, root)
	installed := dpkg("--listfiles", "sluice")
	scripts := must(t, root, nil, "dpkg-query", "--root="+root, "--control-list", "sluice")
	if scripts != "md5sums" || strings.Contains(installed, "\n/etc") || strings.Contains(installed, ".wants") {
		t.Errorf("it could enable a unit: it has %s and\n%s", scripts, installed)
	}
	dpkg("--purge", "sluice")
	if _, err := os.Stat(filepath.Join(root, "usr")); err == nil {
		t.Error("purging leaves files")
	}
}

func testRPM(t *testing.T, file, commit string) {
	root := t.TempDir()
	rpm := func(args ...string) string {
		return must(t, root, nil, "rpm", append([]string{"--root=" + root, "--dbpath=/db"}, args...)...)
	}
	rpm("--install", "--nodeps", file)
	if changed := rpm("--verify", "--nodeps", "sluice"); changed != "" {
		t.Error(changed)
	}
	if scripts := rpm("--query", "--scripts", "sluice"); scripts != "" {
		t.Errorf("it could enable a unit: it has\n%s", scripts)
	}
	binary := filepath.Join(root, "usr/bin/sluice")
	useInstalled(t, binary, tag, commit)
	checkNotices(t, binary, read(t, root, "usr/share/doc/sluice/copyright"))
	checkUnits(t, root)
	if !strings.HasPrefix(read(t, root, "usr/share/zsh/site-functions/_sluice"), "#compdef sluice") {
		t.Error("it lacks the completions for zsh")
	}
	rpm("--erase", "sluice")
	for _, path := range []string{"usr/bin/sluice", "usr/share/sluice", "usr/share/doc/sluice"} {
		if _, err := os.Stat(filepath.Join(root, path)); err == nil {
			t.Errorf("erasing leaves %s", path)
		}
	}
}

func checkUnits(t *testing.T, root string) {
	t.Helper()
	units, _ := filepath.Glob(filepath.Join(root, "usr/lib/systemd/system/*.service"))
	others, _ := filepath.Glob(filepath.Join(root, "usr/share/sluice/*"))
	if len(units) == 0 || len(others) == 0 {
		t.Errorf("of deploy, it has only %q and %q", units, others)
	}
	for _, unit := range units {
		if !regexp.MustCompile(`(?m)^ExecStart=(/usr/bin/)?sluice `).MatchString(read(t, unit)) {
			t.Errorf("%s does not start the package's binary", filepath.Base(unit))
		}
	}
}

func checkStatic(t *testing.T, binary string) {
	t.Helper()
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("it has a segment %s", segment.Type)
		}
	}
}

func checkNotices(t *testing.T, binary, notices string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	titles := []string{"Go: LICENSE"}
	for _, dependency := range info.Deps {
		titles = append(titles, dependency.Path+" "+dependency.Version+": ")
	}
	for _, title := range titles {
		if !strings.Contains(notices, "== "+title) {
			t.Errorf("the notices lack %s", title)
		}
	}
}
