package traffic

import (
	"slices"

	"github.com/sluice/sluice/internal/job"
)

// job makes a flow of each queue pair. It has no size: the job's ranks post its messages as they go.
func (gen *generator) job() error {
	j := gen.Jobs[slices.IndexFunc(gen.Jobs, func(j *job.Job) bool { return j.Item == len(gen.items) })]
	var flows float64
	for i := range j.Connections {
		flows += float64(j.Connections[i].QueuePairs)
	}
	if err := gen.reserve(flows); err != nil {
		return err
	}
	for i := range j.Connections {
		c := &j.Connections[i]
		c.FirstFlow = uint32(len(gen.Flows))
		for pair := range int(c.QueuePairs) {
			flow := Flow{Start: j.Start, Src: c.Src, Dst: c.Dst}
			if pair >= j.SourcePorts {
				flow.SrcPort = gen.Flows[int(c.FirstFlow)+pair%j.SourcePorts].SrcPort
			}
			gen.add(flow, j.DSCP)
		}
	}
	return nil
}
