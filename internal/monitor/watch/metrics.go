package watch

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/host/agent"
)

// mostNamed bounds the series that have the name of a device or of a source.
const mostNamed = 50

// metrics is the last view for Prometheus.
type metrics struct{ *Watcher }

// Describe has nothing, since some series come and go.
func (metrics) Describe(chan<- *prometheus.Desc) {}

// emitter takes labels as a name and a value in turn.
type emitter chan<- prometheus.Metric

func (to emitter) emit(kind prometheus.ValueType, name, help string, value float64, labels ...string) {
	own := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		own[labels[i]] = clip(labels[i+1])
	}
	to <- prometheus.MustNewConstMetric(prometheus.NewDesc(agent.Namespace+"_watch_"+name, help, nil, own), kind, value)
}

func (to emitter) count(name, help string, value int, labels ...string) {
	to.emit(prometheus.GaugeValue, name, help, float64(value), labels...)
}

func (to emitter) total(name, help string, value int) {
	to.emit(prometheus.CounterValue, name+"_total", help, float64(value))
}

// Collect is half of prometheus.Collector.
func (m metrics) Collect(channel chan<- prometheus.Metric) {
	to := emitter(channel)
	v := m.view.Load()
	s := m.status(v, nil)
	verdict := m.verdict.Load()
	simulated := 0
	if s.Simulation != nil {
		simulated = 1
	}
	to.count("simulated", "1 if the fabric is a simulation.", simulated)
	to.total("rounds", "Rounds of diagnosis.", v.round)
	to.emit(prometheus.GaugeValue, "round_seconds", "How long the last round took.", v.took.Seconds())
	to.emit(prometheus.GaugeValue, "round_timestamp_seconds", "When it ended.", float64(v.finished.UnixMilli())/1e3)
	to.total("polls", "Polls of sources.", int(m.polls.Load()))
	to.total("poll_failures", "Polls that failed.", int(m.failures.Load()))
	to.total("config_changes", "Changes seen in running configurations.", v.changeCount)
	to.count("paused_ports", "Ports that are paused for 5% of the time or more.", v.totals.PortsPaused)
	to.count("unusable_inputs", "Inputs that were given, cannot be used, and are not waived.", v.unwaived)
	to.count("hosts_probing", "Hosts with recent results of probes.", v.Coverage.HostsProbing)
	to.count("jobs", "Jobs of which it is known where they run.", v.Coverage.Jobs)
	to.count("jobs_touched", "Jobs that an open error or warning touches.", len(v.openIncidentsByJob()))
	byRole := map[string]struct{ all, reporting int }{
		"switch": {v.Coverage.Switches, v.Coverage.SwitchesReporting},
		"host":   {v.Coverage.Hosts, v.Coverage.HostsReporting},
	}
	for role, counts := range byRole {
		to.count("devices", "Devices that are cabled, or have been seen.", counts.all, "role", role)
		to.count("devices_reporting", "Devices with recent counters.", counts.reporting, "role", role)
	}
	for severity, count := range s.OpenIncidents {
		to.count("open_incidents", "Incidents that go on.", count, "severity", string(severity))
	}
	for state, count := range s.Sources {
		to.count("sources", "Sources in each state.", count, "state", string(state))
	}
	for _, source := range v.sources[:min(v.inState[stale], mostNamed)] {
		to.emit(prometheus.GaugeValue, "stale_source_age_seconds",
			"Time since the last new reading, for the first 50 stale sources.", source.AgeSeconds, "source",
			source.Name)
	}
	findings := map[finding.Severity]int{finding.Error: 0, finding.Warning: 0}
	for i := range verdict.Findings {
		findings[verdict.Findings[i].Severity]++
	}
	for severity, count := range findings {
		to.count("config_findings", "Findings in the running configurations.", count, "severity", string(severity))
	}
	to.incidents(v)
}

func (to emitter) incidents(v *view) {
	named := map[[4]string]int{}
	for _, i := range v.Incidents {
		key := [4]string{string(i.Severity), string(i.Code), string(i.Kind), clip(i.Culprit)}
		if i.End == nil && i.Severity != finding.Info && (len(named) < mostNamed || named[key] > 0) {
			named[key]++
		}
	}
	for key, count := range named {
		to.count("culprit_incidents", "Errors and warnings that go on, for the 50 gravest culprits.", count, "severity",
			key[0], "code", key[1], "kind", key[2], "culprit", key[3])
	}
}
