package watch

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

func TestJobsInTheAPI(t *testing.T) {
	r := newRig(t, smallFabric, withJobs(4)) // one to a rack
	r.storm()
	storm := get[page[diagnose.Incident]](t, r.Watcher, "/api/v1/incidents?job=101").Items[0]
	if !slices.Equal(storm.Jobs, []string{"101"}) || !slices.Equal(storm.Drain, []string{"h5"}) {
		t.Errorf("the storm touches %v, and drains %v", storm.Jobs, storm.Drain)
	}
	first := get[page[jobStatus]](t, r.Watcher, "/api/v1/jobs").Items[0]
	if first.ID != "101" || first.Nodes != "h[4-7]" || !slices.Equal(first.Incidents, []int{storm.ID}) {
		t.Errorf("the first job is %+v", first)
	}
	if about := get[diagnose.Inquiry](t, r.Watcher, "/api/v1/job?id=101"); about.Verdict != diagnose.Fault {
		t.Errorf("%+v", about)
	}
	if hosts := get[page[string]](t, r.Watcher, "/api/v1/hosts?incident=1").Items; !slices.Equal(hosts, []string{"h4", "h5", "h6", "h7"}) {
		t.Errorf("it affects %v", hosts)
	}
	if ports := get[page[portStatus]](t, r.Watcher, "/api/v1/ports?match=101"); ports.Total != 4 || ports.Items[0].Name != "h5:1" {
		t.Errorf("the job's ports are %+v", ports)
	}
	for _, path := range []string{"/api/v1/job?id=7", "/api/v1/host?name=leaf0", "/api/v1/hosts?incident=99"} {
		if status := request(r.Handler(""), path).Code; status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, status)
		}
	}
	wantParts(t, request(r.Handler(""), "/metrics").Body.String(), "sluice_watch_jobs 4", "sluice_watch_jobs_touched 1")
}

func TestAJobThatDiedStaysOnItsIncident(t *testing.T) {
	r := newRig(t, smallFabric, withJobs(4))
	r.storm()
	r.options.Jobs = func(context.Context) ([]telemetry.Job, error) { return nil, nil }
	r.askForJobs(t.Context())
	r.endStorm()
	about := get[diagnose.Inquiry](t, r.Watcher, "/api/v1/job?id=101")
	if about.Verdict != diagnose.Fault || !about.Suspects[0].IsOver {
		t.Errorf("%+v", about)
	}
	if drain := get[status](t, r.Watcher, "/api/v1/status").Drain; drain.Nodes != "" {
		t.Errorf("a storm that is over drains %s", drain.Nodes)
	}
}

func TestAnOldListOfJobsIsKeptAndSaidToBeOld(t *testing.T) {
	r := newRig(t, smallFabric, withJobs(4))
	r.options.Jobs = func(context.Context) ([]telemetry.Job, error) { return nil, errors.New("no controller") }
	r.askForJobs(t.Context())
	r.storm()
	s := get[status](t, r.Watcher, "/api/v1/status")
	if s.Coverage.Jobs != 4 {
		t.Errorf("%d jobs are left", s.Coverage.Jobs)
	}
	wantParts(t, s.Notes[0], "out of date: no controller")
}
