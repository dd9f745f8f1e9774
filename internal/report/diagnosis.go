package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/outfile"
	"github.com/sluice/sluice/internal/files/wording"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// The terminal shows so many of each. Of incidents, it is so many with each code.
const incidentsListed, hostsListed, notesListed = 3, 8, 10

// Diagnosis writes incidents for a terminal, and then what could not be seen. A simulation's times count from
// its start.
func Diagnosis(w io.Writer, r diagnose.Report, notes []string, isSimulated bool) error {
	var p page
	c := &r.Coverage
	if c.SwitchesReporting+c.HostsReporting+c.HostsProbing > 0 || c.Logs == 0 {
		p.line("Counters", fmt.Sprintf("from %s of %s and %s of %s; %s probing",
			wording.Grouped(c.SwitchesReporting), counted(c.Switches, "switch"),
			wording.Grouped(c.HostsReporting), counted(c.Hosts, "host"), counted(c.HostsProbing, "host")))
	}
	if c.Logs > 0 {
		p.line("Logs", counted(c.Logs, "file")+" with lines of NCCL")
	}
	if r.Job != nil {
		p.inquiry(r.Job)
	} else {
		p.diagnosisVerdict(&r)
	}
	changes := slices.Clone(r.Changes)
	for _, alike := range byCode(r.Incidents) {
		listed := alike[:min(len(alike), incidentsListed)]
		for _, incident := range listed {
			p.incident(&incident, isSimulated)
			changes = slices.DeleteFunc(changes, func(c diagnose.Change) bool {
				return slices.Contains(incident.Changes, c)
			})
		}
		p.moreIncidents(alike[len(listed):])
	}
	p.drain(diagnose.DrainOf(r.Incidents))
	var unusable []string
	for _, u := range c.Unusable {
		if u.Waived != "" {
			u.Why += " (waived: " + u.Waived + ")"
		}
		unusable = append(unusable, u.String())
	}
	p.remarks("Could not be used", firstRemarks(unusable))
	var changed []string
	for _, change := range changes {
		changed = append(changed, change.Device+": "+change.What)
	}
	p.remarks("Changed between the readings", firstRemarks(changed))
	p.remarks("Not seen", slices.Concat(c.Gaps, firstRemarks(notes)))
	_, err := p.WriteTo(w)
	return err
}

// diagnosisVerdict writes nothing if the incidents speak for themselves.
func (p *page) diagnosisVerdict(r *diagnose.Report) {
	unusable := "some counters were given and could not be used"
	if c := &r.Coverage; c.Logs > 0 && c.SwitchesReporting+c.HostsReporting == 0 {
		unusable = "the logs tell of no fault, and cannot rule one out"
	}
	hasUnusable := len(r.Coverage.Unwaived()) > 0
	switch hasFault := len(r.Incidents) > 0 && r.Incidents[0].Severity != finding.Info; {
	case hasFault && hasUnusable:
		p.line("Verdict", "incomplete: "+unusable)
	case hasUnusable:
		p.line("Verdict", "none: "+unusable)
	case !hasFault && len(r.Coverage.Unusable) > 0:
		p.line("Verdict", "no fault shows in those that could be used; the rest are waived")
	case !hasFault:
		p.line("Verdict", "no fault shows in them")
	}
}

var jobVerdicts = map[diagnose.Verdict]string{
	diagnose.Fault:     "a fault touches it",
	diagnose.NoFault:   "the network looks innocent",
	diagnose.NoVerdict: "none: too little of it was seen",
}

func (p *page) inquiry(q *diagnose.Inquiry) {
	who := slices.DeleteFunc([]string{q.Name, q.User}, func(text string) bool { return text == "" })
	job := q.ID
	if len(who) > 0 {
		job += fmt.Sprintf(" %q", strings.Join(who, ", of "))
	}
	if q.Nodes != "" {
		job += " on " + wording.Clip(q.Nodes, 200)
	}
	p.line("Job", job)
	verdict := jobVerdicts[q.Verdict]
	if q.Verdict == diagnose.NoFault && len(q.Suspects) > 0 {
		verdict += ", though the job meets ordinary congestion"
	}
	p.line("Verdict", verdict)
	var suspects []string
	for i, s := range q.Suspects {
		if s.Severity != finding.Info {
			suspects = append(suspects, fmt.Sprintf("%d. %s at %s: %s", i+1, s.Kind, s.Where, s.How))
		}
	}
	p.remarks("Suspects", firstRemarks(suspects))
	p.remarks("Seen of this job", q.Seen)
	p.remarks("Not seen of this job", q.NotSeen)
}

func (p *page) drain(d diagnose.Drain) {
	if len(d.Commands) > 0 {
		fmt.Fprintf(p, "\nTo drain %s (Sluice changes nothing)\n", d.Nodes)
	}
	for _, command := range d.Commands {
		fmt.Fprintf(p, "  %s\n", command) // on one line, to be pasted
	}
}

// byCode gathers those of one code and severity, and keeps the order of the first of each.
func byCode(incidents []diagnose.Incident) (groups [][]diagnose.Incident) {
	for _, incident := range incidents {
		i := slices.IndexFunc(groups, func(group []diagnose.Incident) bool {
			return group[0].Code == incident.Code && group[0].Severity == incident.Severity
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], incident)
	}
	return groups
}

func (p *page) moreIncidents(alike []diagnose.Incident) {
	if len(alike) == 0 {
		return
	}
	var places []string
	for _, incident := range alike {
		places = append(places, incident.Where)
	}
	text := fmt.Sprintf("%s of %s, at %s; --json lists all",
		wording.AndMoreGrouped("", len(alike)), alike[0].Code, firstOf(places, len(places)))
	fmt.Fprintf(p, "\n%s\n", wrap(text, "  "))
}

func firstRemarks(all []string) []string {
	if len(all) <= notesListed {
		return all
	}
	return append(all[:notesListed:notesListed],
		wording.AndMoreGrouped("", len(all)-notesListed)+"; --json lists all")
}

func (p *page) remarks(heading string, all []string) {
	if len(all) > 0 {
		fmt.Fprintf(p, "\n%s\n", heading)
	}
	for _, remark := range all {
		fmt.Fprintf(p, "  %s\n", wrap(remark, "    "))
	}
}

func (p *page) incident(i *diagnose.Incident, isSimulated bool) {
	at := func(instant telemetry.Instant) string {
		if isSimulated {
			return Span(float64(instant))
		}
		return time.Unix(0, int64(instant)).UTC().Format(time.DateTime) + " UTC"
	}
	detail := func(label, text string) { fmt.Fprintf(p, "  %-9s %s\n", label, wrap(text, strings.Repeat(" ", 12))) }
	p.found(i.Finding)
	culprit := i.Culprit
	when := "from " + at(i.Start) + ", and still at " + at(i.Last)
	if len(i.Suspects) > 0 {
		culprit += ", or " + firstOf(i.Suspects, len(i.Suspects))
	}
	if i.End != nil {
		when = "from " + at(i.Start) + " to " + at(*i.End)
	}
	detail("Culprit", culprit)
	if i.Last != 0 { // that of a log has no time
		detail("When", when)
	}
	if i.HostCount > 0 {
		detail("Hosts", firstOf(i.Hosts, i.HostCount))
	}
	if len(i.Jobs) > 0 {
		detail("Jobs", firstOf(i.Jobs, len(i.Jobs)))
	}
	if len(i.CausingJobs) > 0 {
		detail("Caused by", "the traffic of "+firstOf(i.CausingJobs, len(i.CausingJobs)))
	}
	label := "Evidence"
	for _, line := range i.Evidence {
		detail(label, line)
		label = ""
	}
	for _, change := range i.Changes {
		detail("Changed", change.Device+": "+change.What)
	}
}

func firstOf(names []string, all int) string {
	text := strings.Join(names[:min(len(names), hostsListed)], ", ")
	return wording.AndMoreGrouped(text, all-hostsListed)
}

// DiagnosisJSON writes what Diagnosis does, as one document with every incident and note.
func DiagnosisJSON(w io.Writer, found diagnose.Report, notes []string, isSimulated bool) error {
	return outfile.JSON(struct {
		Version   int                 `json:"version"`
		Findings  []diagnose.Incident `json:"findings"`
		Job       *diagnose.Inquiry   `json:"job,omitempty"`
		Drain     diagnose.Drain      `json:"drain"`
		Changes   []diagnose.Change   `json:"changes"`
		Coverage  diagnose.Coverage   `json:"coverage"`
		Notes     []string            `json:"notes"`
		Simulated bool                `json:"simulated"`
	}{
		Version:   1,
		Findings:  found.Incidents,
		Changes:   append([]diagnose.Change{}, found.Changes...), // a list even if it is empty
		Job:       found.Job,
		Drain:     diagnose.DrainOf(found.Incidents),
		Coverage:  found.Coverage,
		Notes:     notes,
		Simulated: isSimulated,
	})(w)
}
