package report

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/sim"
)

type numberedFinding struct {
	sim.Finding
	Number          int // on its pin in the map
	Causes, Suffers string
}

func numbered(findings []sim.Finding, flows map[int64]sim.Flow) (list []numberedFinding) {
	for i, f := range findings {
		f.Where = wording.Clip(f.Where, longestText)
		f.Message = wording.Clip(f.Message, longestText)
		f.Fix = wording.Clip(f.Fix, longestText)
		ports := make([]string, len(f.Ports))
		for i, port := range f.Ports {
			ports[i] = wording.Clip(port, longestName)
		}
		f.Ports = ports
		list = append(list, numberedFinding{f, i + 1, listFlows(f.Flows, flows), listFlows(f.Victims, flows)})
	}
	return list
}

func listFlows(ids []int64, flows map[int64]sim.Flow) string {
	var names []string
	for _, id := range ids[:min(len(ids), flowsShown)] {
		names = append(names, flowName(flows[id]))
	}
	if len(ids) > len(names) {
		names = append(names, "and more in summary.json")
	}
	return strings.Join(names, ", ")
}

func flowName(f sim.Flow) string {
	return fmt.Sprintf("%d (%s to %s)", f.ID, wording.Clip(f.Src, longestName), wording.Clip(f.Dst, longestName))
}
