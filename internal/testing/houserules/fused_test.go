//go:build integration

package houserules

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The packages whose arithmetic reaches a result, with all of the module that they import.
var computing = []string{
	"sim",
	"internal/report",
	"internal/study/reproduce",
	"internal/study/tune",
	"internal/config/ibplan",
	"internal/router/linkfailure",
	"internal/monitor/simcounters",
}

// Where a processor can, Go computes x*y + z with one rounding in place of two, and the last bit may
// change a whole run. Writing float64(x*y) + z forbids that.
func TestNoBuildFusesArithmetic(t *testing.T) {
	fused := regexp.MustCompile(`\((` + regexp.QuoteMeta(module) + `\S+\.go:\d+)\)\s+V?FN?M(?:ADD|SUB)`)
	for _, target := range [][]string{{"GOARCH=amd64", "GOAMD64=v3"}, {"GOARCH=arm64"}} {
		build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-gcflags="+module+"...=-S")
		for _, name := range computing {
			build.Args = append(build.Args, module+name)
		}
		build.Env = slices.Concat(os.Environ(), target, []string{"CGO_ENABLED=0"})
		listing, err := build.CombinedOutput()
		if err != nil || !strings.Contains(string(listing), "cc/dcqcn.go:") {
			t.Fatalf("%v gave no listing: %v\n%.2000s", target, err, listing)
		}
		var places []string
		for _, match := range fused.FindAllSubmatch(listing, -1) {
			// Where a plot's lines and letters go is no result, and is rounded to a 1,200th of an inch.
			if place := strings.TrimPrefix(string(match[1]), module); !strings.HasPrefix(place, "internal/web/plot/") {
				places = append(places, place)
			}
		}
		slices.Sort(places)
		for _, place := range slices.Compact(places) {
			t.Errorf("%v fuses %s", target, place)
		}
	}
}
