package watch

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// A jobList is the last that could be read. It never changes.
type jobList struct {
	jobs    []telemetry.Job
	failure string // of the reading since then
}

func (w *Watcher) keepAskingForJobs(ctx context.Context) {
	for turns := time.Tick(w.options.JobsEvery); ; {
		w.askForJobs(ctx)
		select {
		case <-turns:
		case <-ctx.Done():
			return
		}
	}
}

func (w *Watcher) askForJobs(ctx context.Context) {
	limited, stop := context.WithTimeout(ctx, w.options.Timeout)
	defer stop()
	last := w.jobs.Load()
	jobs, err := w.options.Jobs(limited)
	if err != nil && ctx.Err() == nil {
		w.jobs.Store(&jobList{last.jobs, clip("The list of jobs is out of date: " + err.Error())})
	}
	if err != nil {
		return
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.engine.SetJobs(jobs)
	w.jobs.Store(&jobList{jobs: jobs})
}

type jobStatus struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	User      string `json:"user,omitempty"`
	Nodes     string `json:"nodes"`
	Incidents []int  `json:"incidents"` // the errors and warnings that touch it, and go on
}

// openIncidentsByJob has only errors and warnings.
func (v *view) openIncidentsByJob() map[string][]int {
	byJob := map[string][]int{}
	for _, i := range v.Incidents {
		if i.End != nil || i.Severity == finding.Info {
			continue
		}
		for _, job := range i.Jobs {
			byJob[job] = append(byJob[job], i.ID)
		}
	}
	return byJob
}

// listJobs has those that are touched first.
func (w *Watcher) listJobs(v *view, q *query) page[jobStatus] {
	touched := v.openIncidentsByJob()
	all := slices.Clone(w.jobs.Load().jobs)
	slices.SortStableFunc(all, func(a, b telemetry.Job) int { return len(touched[b.ID]) - len(touched[a.ID]) })
	chosen := pageOf(q, all)
	list := page[jobStatus]{chosen.Total, chosen.Offset, []jobStatus{}}
	for _, j := range chosen.Items {
		list.Items = append(list.Items,
			jobStatus{j.ID, j.Name, j.User, nodelist.Compress(j.Nodes), append([]int{}, touched[j.ID]...)})
	}
	return list
}

func (w *Watcher) aboutJob(v *view, q *query) *diagnose.Inquiry {
	w.lock.Lock()
	defer w.lock.Unlock()
	about, err := w.engine.AboutJob(q.text("id"))
	if err != nil {
		q.refuse(http.StatusNotFound, "%v", err)
		return nil
	}
	return w.qualified(v, about)
}

func (w *Watcher) aboutHost(v *view, q *query) *diagnose.Inquiry {
	name := q.text("name")
	w.lock.Lock()
	defer w.lock.Unlock()
	about := w.engine.AboutHost(name)
	if about == nil {
		q.refuse(http.StatusNotFound, "there is no host %q", problem.Clip(name))
		return nil
	}
	return w.qualified(v, about)
}

// qualified withholds a verdict of innocence whenever the whole fabric's would be.
func (w *Watcher) qualified(v *view, about *diagnose.Inquiry) *diagnose.Inquiry {
	if s := w.status(v, nil); s.HasStopped || s.UnusableInputs+s.Sources[stale] > 0 {
		about.Withhold("Some sources are stale, or give counters that cannot be used.")
	}
	if failure := w.jobs.Load().failure; failure != "" && about.Of == "job" {
		about.Withhold(failure)
	}
	return about
}

// find is for the page's search. It gives the host and the jobs that have just that name or ID.
func (w *Watcher) find(v *view, q *query) []*diagnose.Inquiry {
	const mostFound = 5
	name := q.text("name")
	ids := []string{name}
	for _, j := range w.jobs.Load().jobs {
		if strings.EqualFold(j.Name, name) && j.ID != name && name != "" && len(ids) < mostFound {
			ids = append(ids, j.ID)
		}
	}
	found := []*diagnose.Inquiry{}
	w.lock.Lock()
	defer w.lock.Unlock()
	if about := w.engine.AboutHost(name); about != nil {
		found = append(found, w.qualified(v, about))
	}
	for _, id := range ids {
		if about, err := w.engine.AboutJob(id); err == nil {
			found = append(found, w.qualified(v, about))
		}
	}
	return found
}

// affectedHosts lists all those of an incident, which itself has only the first.
func (w *Watcher) affectedHosts(_ *view, q *query) page[string] {
	id := q.number("incident", everything, math.MaxInt32)
	w.lock.Lock()
	names := w.engine.HostsOf(id)
	w.lock.Unlock()
	if names == nil {
		q.refuse(http.StatusNotFound, "incident must be the id of one that /api/v1/incidents lists")
	}
	return pageOf(q, names)
}
