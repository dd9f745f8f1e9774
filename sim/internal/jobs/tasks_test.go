package jobs

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/units"
)

func TestTasksComeOutInOrderHoweverTheyWentIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var q tasks
	var want []task
	var now units.Time
	var sawBurst bool
	for range 300 {
		count := []int{1, 5, 40, 600}[random.IntN(4)]
		spread := []int64{1, 20, 5000}[random.IntN(3)]
		for range count {
			added := task{
				at:      now + units.Time(random.Int64N(spread)),
				kind:    []taskKind{cleared, crossed, crossed, reached}[random.IntN(4)],
				subject: random.Uint32N(50),
				value:   random.Int64N(3),
			}
			q.add(&added)
			want = append(want, added)
		}
		slices.SortFunc(want, latestFirst)
		slices.Reverse(want)
		for range random.IntN(len(want) + 1) {
			if have := q.take(q.first()); have != want[0] {
				t.Fatalf("took %+v, and not %+v", have, want[0])
			}
			now = want[0].at
			want = want[1:]
			sawBurst = sawBurst || len(q.burst) > 0
		}
	}
	if !sawBurst {
		t.Error("no heap was ever large enough to be sorted")
	}
}
