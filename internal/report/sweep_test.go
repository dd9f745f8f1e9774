package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/study/sweep"
	"github.com/sluice/sluice/internal/web/plot"
)

// threeFabrics has one seed. Its last point, whose value is given, is slowest without being cheapest.
func threeFabrics(last string) *sweep.Results {
	r := &sweep.Results{
		Axes:      []sweep.Axis{{Key: "spines", Values: []string{"16", "4", last}}},
		Seeds:     []uint64{1},
		Objective: sweep.StepTime,
	}
	for i, stepNs := range []float64{0.9e6, 1.2e6, 1.3e6} {
		r.Points = append(r.Points, sweep.Point{
			Values:   r.Axes[0].Values[i : i+1],
			Figures:  map[string]sweep.Estimate{sweep.StepTime: sweep.Estimated([]float64{stepNs})},
			Hardware: &sweep.Hardware{SwitchPorts: []int{160, 40, 80}[i]},
			Best:     i == 0,
			Unbeaten: i < 2,
		})
	}
	return r
}

func TestASweepJoinsNumbersInRisingOrderAndRingsTheBest(t *testing.T) {
	plots, _ := viewOfSweep(threeFabrics("8")).plots()
	line := plots[0].Series[0]
	toScale := []plot.Place{{At: 4, Name: "4"}, {At: 8, Name: "8"}, {At: 16, Name: "16"}}
	if !slices.Equal(plots[0].X.Places, toScale) || plots[0].X.Scale != plot.Log || line.Style != plot.Joined ||
		line.Points[0].Y != 1.2e6 || line.Points[0].Ringed || !line.Points[2].Ringed {
		t.Errorf("%+v", plots[0])
	}
	for typed, want := range map[string]string{
		"1ms,20us,3s":    "20us,1ms,3s",
		"1MiB,1500,64KB": "1500,64KB,1MiB",
		"50%,1/8,2":      "1/8,50%,2",
		"1.6Tbps,400G":   "400G,1.6Tbps",
		"hpcc,dcqcn":     "hpcc,dcqcn",
	} {
		if got := orderOf(sweep.Axis{Values: strings.Split(typed, ",")}); strings.Join(got.values, ",") != want {
			t.Errorf("%s is drawn as %v", typed, got.values)
		}
	}
}

func TestASweepOfOneSeedPromisesNoInterval(t *testing.T) {
	text := htmlOf(t, SweepPage(threeFabrics("8")))
	if strings.Contains(text, "95%") || !strings.Contains(text, "One seed gives no") {
		t.Error("the page promises confidence intervals, or does not say why it has none")
	}
}

func TestFaultsAreCostedAgainstTheSameDesignWithTheFirst(t *testing.T) {
	r := &sweep.Results{
		Axes: []sweep.Axis{
			{Key: "faults.0.random_links_down.share", Values: []string{"0%", "1%"}},
			{Key: "spines", Values: []string{"8", "4"}},
		},
		Seeds:     []uint64{1},
		Objective: sweep.StepTime,
	}
	for i, stepNs := range []float64{100, 200, 110, 300} {
		r.Points = append(r.Points, sweep.Point{
			Values:  []string{r.Axes[0].Values[i/2], r.Axes[1].Values[i%2]},
			Figures: map[string]sweep.Estimate{sweep.StepTime: sweep.Estimated([]float64{stepNs})},
		})
	}
	table := viewOfSweep(r).designs(len(r.Points))
	var got []string
	for _, row := range table.Rows {
		got = append(got, row.Cells[slices.Index(table.Header, "faults cost")].Text)
	}
	if want := []string{absent, absent, "+10.0%", "+50.0%"}; !slices.Equal(got, want) {
		t.Errorf("faults cost %q, want %q", got, want)
	}
}
