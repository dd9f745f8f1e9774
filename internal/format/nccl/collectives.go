package nccl

import (
	"regexp"

	"github.com/sluice/sluice/sim"
)

const (
	allReduce     = "all-reduce"
	allGather     = "all-gather"
	reduceScatter = "reduce-scatter"
	allToAll      = "all-to-all"
	broadcast     = "broadcast"
	sendReceive   = "send-receive"
)

// programs gives the collective of each that Sluice simulates.
var programs = map[string]string{
	"all_reduce_perf": allReduce, "all_gather_perf": allGather, "reduce_scatter_perf": reduceScatter,
	"alltoall_perf": allToAll, "broadcast_perf": broadcast, "sendrecv_perf": sendReceive,
}

// mention finds a collective in a command or in the name of a file.
var mention = regexp.MustCompile(`(?i)(all[-_]?reduce)|(all[-_]?gather)|(all[-_]?(?:to|2)[-_]?all)|(send[-_]?rec(?:v|eive))|(reduce[-_]?scatter)|(broadcast)`)

// mentioned returns nothing unless the text names exactly one.
func mentioned(text string) (collective string) {
	for _, match := range mention.FindAllStringSubmatch(text, -1) {
		for i, named := range []string{allReduce, allGather, allToAll, sendReceive, reduceScatter, broadcast} {
			if match[i+1] == "" {
				continue
			}
			if collective != "" && collective != named {
				return ""
			}
			collective = named
		}
	}
	return collective
}

func programOf(collective string) string {
	for program, runs := range programs {
		if runs == collective {
			return program
		}
	}
	return ""
}

// isDivided reports whether a collective counts the elements of one rank's share of the buffer.
func isDivided(collective string) bool {
	return collective == allGather || collective == reduceScatter || collective == allToAll
}

// Type is what a simulated collective's elements are taken to be.
const Type = "float"

// Count is that column for a simulated collective.
func Count(c *sim.Collective) int64 {
	elements := c.Bytes / elementSizes[Type]
	if isDivided(c.Collective) {
		return elements / int64(max(1, c.Ranks))
	}
	return elements
}

// Redop is that column. sendrecv_perf prints a sum, though it makes none.
func Redop(c *sim.Collective) string {
	if c.Collective == allReduce || c.Collective == reduceScatter || c.Collective == sendReceive {
		return "sum"
	}
	return "none"
}
