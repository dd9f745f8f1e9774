package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/finding"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/watch/drift"
)

func TestAStormAfterAChange(t *testing.T) {
	r := newRig(t, smallFabric, nil)
	r.readSettings()
	if len(get[page[diagnose.Incident]](t, r.Watcher, "/api/v1/incidents").Items) > 0 {
		t.Error("a sound fabric has an incident")
	}
	r.alpha["leaf1"] = -6
	r.readSettings()
	r.storm()

	open := get[page[diagnose.Incident]](t, r.Watcher, "/api/v1/incidents?state=open&severity=error").Items
	if len(open) != 1 || open[0].Culprit != "h5" || len(open[0].Changes) != 1 || open[0].Changes[0].Device != "leaf1" {
		t.Fatalf("the incidents are %+v", open)
	}
	wantParts(t, open[0].Changes[0].What,
		"threshold of priority group 3 on port 1 and 5 more changed from “alpha 1” to “alpha 0.015625”", "dynamic_th")
	if over := get[page[diagnose.Incident]](t, r.Watcher, "/api/v1/incidents?state=over"); over.Total != 0 {
		t.Errorf("over: %+v", over)
	}
	found := get[drift.Verdict](t, r.Watcher, "/api/v1/configuration").Findings
	if len(found) != 1 || found[0].Code != finding.ConfigDrift || fmt.Sprint(found[0].Devices) != "[leaf1]" {
		t.Errorf("the findings are %+v", found)
	}

	// The culprit, the leaf's port to it, and the leaf's five others from their far ends; and then those five themselves.
	ports := get[page[portStatus]](t, r.Watcher, "/api/v1/ports?offset=6&limit=2")
	if ports.Total != len(r.graph.Ports) || len(ports.Items) != 2 || ports.Items[0].Activity.Paused != 1 ||
		ports.Items[1].Activity.Load != 0.25 || ports.Items[1].Activity.Pausing != 1 {
		t.Errorf("the ports are %+v", ports)
	}
	past := get[portHistory](t, r.Watcher, "/api/v1/history?port=leaf1:2")
	f := past.Frames
	if past.Peer != "h5:1" || len(f) != 8 || f[0].Activity != nil || f[3].Activity.Load != 0.25 ||
		f[3].Activity.Paused != 0 ||
		f[4].Activity.PauseFrames != 10_016 {
		t.Errorf("the history is %+v, and in the storm %+v", past, f[4].Activity)
	}
	cell := r.picture.CellOf[r.graph.Ports[stalled].PeerNode]
	for query, want := range map[string]float32{"": 1, "?frame=2": 0} {
		m := get[mapFrame](t, r.Watcher, "/page/map"+query)
		if m.Readings[cell][mostPaused] != want || m.Places[open[0].ID][0].Cell != r.picture.CellOf[stalled] {
			t.Errorf("the map%s has %v, and %v", query, m.Readings[cell], m.Places)
		}
	}
	wantParts(t, request(r.Handler(""), "/metrics").Body.String(), `sluice_watch_open_incidents{severity="error"} 1`,
		"sluice_watch_paused_ports 6\n",
		`sluice_watch_culprit_incidents{code="pause-storm",culprit="h5",kind="pause-storm",severity="error"} 1`,
		"sluice_watch_simulated 0\n", `sluice_watch_devices_reporting{role="host"} 16`,
		"sluice_watch_config_changes_total 1\n", `sluice_watch_config_findings{severity="warning"} 1`)
}

func TestTheSourceOfAStormLeadsThePorts(t *testing.T) {
	r := newRig(t, smallFabric, nil)
	r.storm()
	if ports := get[page[portStatus]](t, r.Watcher, "/api/v1/ports?limit=1"); ports.Items[0].Name != "h5:1" {
		t.Errorf("%+v", ports)
	}
}

func TestOrdinaryCongestionDoesNotBuryAStormThatIsOver(t *testing.T) {
	incident := func(id int, severity finding.Severity, end *telemetry.Instant) diagnose.Incident {
		return diagnose.Incident{ID: id, Finding: finding.Finding{Severity: severity}, End: end}
	}
	at := func(end telemetry.Instant) *telemetry.Instant { return &end }
	list := []diagnose.Incident{
		incident(5, finding.Info, at(8)),
		incident(4, finding.Info, at(9)),
		incident(3, finding.Error, at(1)),
		incident(2, finding.Warning, at(2)),
		incident(1, finding.Info, nil),
	}
	slices.SortStableFunc(list, openFirst)
	for place, i := range list {
		if i.ID != place+1 {
			t.Errorf("incident %d is in place %d", i.ID, place+1)
		}
	}
}

func TestAnIncidentThatComesBackIsToldAgain(t *testing.T) {
	var told []string
	w := New(Options{Tell: func(line string) { told = append(told, line) }})
	storm := diagnose.Incident{ID: 1, Kind: diagnose.PauseStorm, Finding: finding.Finding{Severity: finding.Error}}
	last := &view{}
	for _, storm.End = range []*telemetry.Instant{nil, nil, new(rigStart), new(rigStart), nil, nil} {
		v := &view{Report: diagnose.Report{Incidents: []diagnose.Incident{storm}}}
		w.tellNews(last, v)
		last = v
	}
	if len(told) != 3 || !strings.Contains(told[1], "is over") || !strings.Contains(told[2], "incident 1 is back") {
		t.Errorf("%q", told)
	}
}

func TestTheMatrixShowsTheRackThatLoses(t *testing.T) {
	r := newRig(t, smallFabric, nil)
	r.storm()
	m := get[matrix](t, r.Watcher, "/api/v1/pingmesh?priority=3")
	if m.By != "rack" || len(m.Cells) != 16 || fmt.Sprint(m.Priorities) != "[0 3 6]" {
		t.Fatalf("%+v", m)
	}
	for _, c := range m.Cells {
		loses := m.Columns[c.Column].Rack == "leaf1"
		trip := map[bool]float64{true: 4000, false: 10_000}[c.Row == c.Column]
		if (c.Lost > 0) != loses || (c.Answered == 0) != loses || !loses && c.RoundTripNs != trip {
			t.Errorf("%+v", c)
		}
	}
	m = get[matrix](t, r.Watcher, "/api/v1/pingmesh?by=podset")
	if len(m.Cells) != 4 || m.Cells[2].Lost*5 != m.Cells[2].Answered || m.Cells[1].Lost != 0 {
		t.Errorf("by podset: %+v", m)
	}
	m = get[matrix](t, r.Watcher, "/api/v1/pingmesh?from=podset1&to=podset0&priority=0")
	if m.Rows[0].Rack != "leaf2" || m.Columns[1].Rack != "leaf1" || m.Cells[1].Lost != 0 {
		t.Errorf("two podsets: %+v", m)
	}
	wide := newRig(t, "{leaf_spine: {leaves: 70, spines: 1, hosts_per_leaf: 1}}", nil)
	m = get[matrix](t, wide.Watcher, "/api/v1/pingmesh")
	if m.By != "podset" || len(m.Rows) != 2 {
		t.Errorf("70 racks: %+v", m.Rows)
	}
	m = get[matrix](t, wide.Watcher, "/api/v1/pingmesh?from=podset0.0&to=podset0.1")
	if len(m.Rows) != 64 || len(m.Columns) != 6 {
		t.Errorf("their parts: %d by %d", len(m.Rows), len(m.Columns))
	}
}

func TestWithoutCabling(t *testing.T) {
	r := newRig(t, smallFabric, func(o *Options) { o.Cabling = nil })
	r.readSettings()
	r.storm()
	if get[*drawing](t, r.Watcher, "/page/drawing") != nil ||
		len(get[matrix](t, r.Watcher, "/api/v1/pingmesh").Cells) > 0 {
		t.Error("there is a map or a matrix")
	}
	s := get[status](t, r.Watcher, "/api/v1/status")
	if s.Cabled || s.Coverage.HostsReporting != 16 || s.OpenIncidents[finding.Error] == 0 {
		t.Errorf("%+v", s)
	}
	ports := get[page[portStatus]](t, r.Watcher, "/api/v1/ports?match=LEAF1:")
	if ports.Total != 6 || ports.Items[0].Name != "leaf1:2" {
		t.Errorf("%+v", ports)
	}
}

func TestMetricsNameOnlySoManySources(t *testing.T) {
	var o Options
	for i := range 3 * mostNamed {
		o.Sources = append(o.Sources, newScripted(fmt.Sprintf("file:\"\xff\n%d", i), sound))
	}
	w := New(o)
	for _, p := range w.pollers {
		p.record(collect.Result{}, errors.New("refused"), 0, p.newsAt)
	}
	w.round()
	text := request(w.Handler(""), "/metrics").Body.String()
	wantParts(t, text, `sluice_watch_sources{state="stale"} 150`)
	if strings.Count(text, "\nsluice_watch_stale_source_age_seconds{") != mostNamed {
		t.Error(text)
	}
}

func TestBadRequestsSayWhy(t *testing.T) {
	h := newRig(t, smallFabric, nil).Handler("")
	for path, want := range map[string]string{
		"/api/v1/ports?limit=1001": "400 limit must be", "/api/v1/sources?offset=-1": "400 offset must be", "/api/v1/incidents?state=opne": "400 open",
		"/api/v1/incidents?sate=open": "400 no parameter", "/api/v1/pingmesh?from=podset9": "400 podset9", "/api/v1/history?port=leaf1": "404 no port",
	} {
		if out := request(h, path); fmt.Sprint(out.Code) != want[:3] || !strings.Contains(out.Body.String(), want[4:]) {
			t.Errorf("%s: %d %s", path, out.Code, out.Body)
		}
	}
}

func FuzzQuery(f *testing.F) {
	r := newRig(f, smallFabric, nil)
	r.storm()
	h := r.Handler("")
	for _, seed := range []string{"", "offset=99999&limit=0", "frame=3&gauge=7&match=h", "port=leaf1:2", "from=podset0&priority=7&by=podset", "state=over&severity=info"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		for _, path := range []string{"api/v1/incidents", "api/v1/pingmesh", "api/v1/history", "page/ports", "page/map"} {
			asked := httptest.NewRequest(http.MethodGet, "http://localhost/"+path, nil)
			out := httptest.NewRecorder()
			asked.URL.RawQuery = query
			h.ServeHTTP(out, asked)
			if out.Code >= 500 || !json.Valid(out.Body.Bytes()) {
				t.Errorf("%s: %d %s", path, out.Code, out.Body)
			}
		}
	})
}

func TestTheGuard(t *testing.T) {
	const token = "0123456789abcdef"
	w := New(Options{})
	for _, c := range []struct {
		token, host, authorization string
		want                       int
	}{
		{"", "localhost:9792", "", 200}, {"", "127.0.0.1:9792", "", 200}, {"", "[::1]:9792", "", 200}, {"", "LOCALHOST", "", 200},
		{"", "rebound.example:9792", "", 403}, {"", "127.0.0.1.example", "", 403}, {"", "localhost.example", "", 403}, {"", "", "", 403},
		{token, "watch.example", "Bearer " + token, 200}, {token, "watch.example", "Basic eDowMTIzNDU2Nzg5YWJjZGVm", 200},
		{token, "localhost", "", 401}, {token, "localhost", "Bearer " + token[1:], 401}, {token, "localhost", "Bearer ", 401}, {token, "localhost", token, 401},
	} {
		for _, path := range []string{"/", "/metrics", "/api/v1/status", "/page/frames"} {
			out := request(w.Handler(c.token), path, "Host", c.host, "Authorization", c.authorization)
			if out.Code != c.want || strings.Contains(fmt.Sprint(out.Header(), out.Body), token) ||
				!strings.Contains(out.Header().Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%+v at %s: %d", c, path, out.Code)
			}
		}
	}
	for _, c := range []struct {
		address, token string
		may            bool
	}{{"127.0.0.1", "", true}, {"::1", "", true}, {"", "", false}, {"0.0.0.0", "", false}, {"192.0.2.7", "", false}, {"192.0.2.7", token, true}, {"127.0.0.1", "short", false}} {
		if err := MayListen(net.ParseIP(c.address), c.token); (err == nil) != c.may {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
