//go:build integration

package houserules

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTutorialGoesFromAnAlgorithmToAFigure(t *testing.T) {
	dir := followPage(t, "start/algorithm-to-figure.md")
	if !strings.HasPrefix(readText(t, filepath.Join(dir, "figures/slowdown-p99.pdf")), "%PDF") {
		t.Error("the figure is no PDF")
	}
	if !strings.Contains(readText(t, filepath.Join(dir, "run/report.html")), `id="trace-plots"`) {
		t.Error("the report has no traces")
	}
}
