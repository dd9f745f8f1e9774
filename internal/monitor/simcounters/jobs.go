package simcounters

import (
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/sim"
)

// AddJobs records what a scheduler would know of a run's jobs: where and when each ran. A job's ID is its name.
func (r *Recording) AddJobs(jobs []sim.Job) error {
	g := r.model.Graph
	for _, j := range jobs {
		listed := telemetry.Job{ID: j.Name, Start: telemetry.Instant(j.StartNs), End: telemetry.Instant(j.EndNs)}
		for _, entry := range j.Hosts {
			hosts, err := g.HostsOf(entry)
			if err != nil {
				return err
			}
			for _, host := range hosts {
				listed.Nodes = append(listed.Nodes, g.Nodes[host].Name)
			}
		}
		r.Jobs = append(r.Jobs, listed)
	}
	return nil
}
