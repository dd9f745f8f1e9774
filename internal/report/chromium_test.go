//go:build integration

package report

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/testing/browsertest"
)

// tab has a report.
type tab struct{ *browsertest.Tab }

func open(t *testing.T, page string) *tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	return &tab{browsertest.Open(t, (&url.URL{Scheme: "file", Path: path}).String())}
}

func evaluate[T bool | int | float64 | string | []string](b *tab, expression string) T {
	b.Helper()
	return browsertest.Evaluate[T](b.Tab, expression)
}

func (b *tab) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll("`+selector+`")].map((element) => element.textContent)`)
}

// named selects a plot.
func named(name string) string { return "[data-name='" + name + "']" }

// isAround reports whether the middle of the inner element lies within the outer one.
func (b *tab) isAround(outer, inner string) bool {
	b.Helper()
	sides := b.box(outer)
	x, y := b.middle(inner)
	return sides[0] <= x && x <= sides[1] && sides[2] <= y && y <= sides[3]
}

func (b *tab) middle(selector string) (x, y float64) {
	b.Helper()
	sides := b.box(selector)
	return (sides[0] + sides[1]) / 2, (sides[2] + sides[3]) / 2
}
