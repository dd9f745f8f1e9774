package report

import (
	"cmp"
	"fmt"

	"github.com/sluice/sluice/internal/study/compare"
	"github.com/sluice/sluice/units"
)

func (p *comparisonPage) jobs() {
	shown := p.Jobs[:min(len(p.Jobs), jobsListed)]
	for _, job := range shown {
		rows := figureRows(job.Figures)
		listed := job.Collectives[:min(len(job.Collectives), collectivesListed)]
		for _, c := range listed {
			rows = append(rows, []string{
				collectiveLabel(c),
				amount(compare.BusBandwidth(c.A), compare.GBps),
				amount(compare.BusBandwidth(c.B), compare.GBps),
				change(c.Change),
			})
		}
		p.table(1, []string{"Job " + jobName(job.Name), "A", "B", "change"}, rows)
		if rest := len(job.Collectives) - len(listed); rest > 0 {
			p.footnote("and " + counted(rest, "more row") + "; --json lists all")
		}
	}
	if rest := len(p.Jobs) - len(shown); rest > 0 {
		p.remark("And "+counted(rest, "more job")+"; --json lists all", "")
	}
}

func collectiveLabel(c compare.Collective) string {
	row := cmp.Or(c.A, c.B)
	k := kindOf(row)
	k.algorithm = row.Algorithm
	if c.B != nil && c.B.Algorithm != k.algorithm {
		k.algorithm += ", then " + c.B.Algorithm
	}
	label := fmt.Sprintf("busbw, %v %s", units.Bytes(row.Bytes), k.name())
	if k.group != "all" {
		label += " in " + printable(k.group) + " groups"
	}
	if row.Root > 0 {
		label += fmt.Sprint(" from ", row.Root)
	}
	return label
}
