package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/traffic/pingmesh"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/workload"
)

const (
	smallFabric = "{clos: {pods: 2, leaves_per_pod: 2, aggs_per_pod: 2, spines: 2, hosts_per_leaf: 4}}"
	largeFabric = "{clos: {pods: 16, leaves_per_pod: 32, aggs_per_pod: 16, spines: 256, hosts_per_leaf: 64}}"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a fabric whose counters follow from the time. Every link is a quarter full until the NIC of h5 stalls, which
// pauses its own link and those that lead to its leaf.
type rig struct {
	*Watcher
	graph        *graph.Graph
	peers        [][]graph.NodeID
	now, stallAt telemetry.Instant
	heldBefore   telemetry.Instant // in storms that are over
	alpha        map[string]int    // dynamic_th, by switch
}

const (
	stalled  graph.NodeID = 5
	rigStart              = 1_800_000_000 * telemetry.Second
	rigStep               = 2 * telemetry.Second
)

func newRig(t testing.TB, topology string, adjust func(*Options)) *rig {
	t.Helper()
	s, err := scenario.Parse("rig.yaml", "topology: "+topology)
	must(t, err)
	r := &rig{now: rigStart, stallAt: 2 * rigStart, alpha: map[string]int{}}
	r.graph, err = graph.Build(&s.Topology)
	must(t, err)
	mesh, err := pingmesh.New(r.graph, &workload.Pingmesh{}, []int{0})
	must(t, err)
	o := Options{Cabling: &telemetry.Cabling{Graph: r.graph}}
	for node := range graph.NodeID(len(r.graph.Nodes)) {
		o.Sources = append(o.Sources, rigDevice{r, node})
		if r.graph.IsHost(node) {
			r.peers = append(r.peers, mesh.List(node).Peers)
		}
	}
	if adjust != nil {
		adjust(&o)
	}
	r.Watcher = New(o)
	r.clock = func() telemetry.Instant { return r.now }
	r.history.frames = nil // the first round was on the wall clock
	if o.Jobs != nil {
		r.askForJobs(context.Background())
	}
	r.step(2)
	return r
}

// step polls every source, and then has a round.
func (r *rig) step(rounds int) {
	for range rounds {
		r.now += rigStep
		for _, p := range r.pollers {
			r.poll(context.Background(), p)
		}
		r.round()
	}
}

func (r *rig) readSettings() {
	for _, p := range r.pollers {
		p.settingsDue = time.Time{}
	}
	r.step(1)
	if v := r.configs.Check(); v != nil {
		r.verdict.Store(v)
	}
}

func (r *rig) storm() {
	r.stallAt = r.now
	r.step(4)
}

func (r *rig) endStorm() {
	r.heldBefore = r.stalledFor()
	r.stallAt = 2 * rigStart
	r.step(5)
}

func (r *rig) stalledFor() telemetry.Instant { return r.heldBefore + max(0, r.now-r.stallAt) }

// withJobs shares the hosts out among jobs that are numbered from 100.
func withJobs(count int) func(*Options) {
	return func(o *Options) {
		g := o.Cabling.Graph
		jobs := make([]telemetry.Job, count)
		for host := range g.Hosts {
			at := host * count / g.Hosts
			jobs[at].ID = fmt.Sprint(100 + at)
			jobs[at].Nodes = append(jobs[at].Nodes, g.Nodes[host].Name)
		}
		o.Jobs = func(context.Context) ([]telemetry.Job, error) { return jobs, nil }
	}
}

// times are for how long a port has sent, and been held.
func (r *rig) times(id graph.PortID) (sending, held telemetry.Instant) {
	port := r.graph.Ports[id]
	leaf := r.graph.Ports[stalled].PeerNode
	if port.PeerNode == stalled || port.PeerNode == leaf && port.Node != stalled {
		held = r.stalledFor()
	}
	return r.now - rigStart - held, held
}

type rigDevice struct {
	*rig
	node graph.NodeID
}

func (d rigDevice) Name() string { return "rig:" + d.graph.Nodes[d.node].Name }

func (d rigDevice) Close() error { return nil }

func (d rigDevice) Poll(_ context.Context, ask collect.Ask) (collect.Result, error) {
	s := telemetry.Snapshot{Device: d.graph.Nodes[d.node].Name, IsHost: d.graph.IsHost(d.node), At: d.now}
	for id, port := range d.graph.PortsOf(d.node) {
		whole := telemetry.Lane{Port: fmt.Sprint(d.graph.PortNumber(id)), Priority: telemetry.WholePort}
		own := telemetry.Lane{Port: whole.Port, Priority: 3}
		count := func(id graph.PortID, bytes, frames, duration telemetry.Counter) {
			sending, held := d.times(id)
			whole.Set(bytes, uint64(sending.Seconds()*float64(port.Rate)/8/4))
			own.Set(bytes, whole.Values[bytes])
			own.Set(frames, uint64(held/100_000))
			own.Set(duration, uint64(held))
		}
		count(id, telemetry.TxBytes, telemetry.PauseFramesReceived, telemetry.PausedNs)
		count(port.Peer, telemetry.RxBytes, telemetry.PauseFramesSent, telemetry.PausingNs)
		whole.Set(telemetry.CRCErrors, 0)
		s.Lanes = append(s.Lanes, whole, own)
	}
	if s.IsHost {
		s.Probes = d.probes()
	}
	result := collect.Result{Snapshots: []telemetry.Snapshot{s}}
	if ask.Settings {
		text := d.settings(s.Device)
		result.Settings = []collect.Settings{
			{Device: s.Device, File: textfile.File{Name: s.Device + ".txt", Text: text, Session: text}},
		}
	}
	return result, nil
}

// probes go to each peer once a second in each class. In priority 3, those into the stalled host's rack are lost.
func (d rigDevice) probes() []telemetry.Probe {
	probes := make([]telemetry.Probe, 0, 3*len(d.peers[d.node]))
	for _, peer := range d.peers[d.node] {
		for _, priority := range [...]telemetry.Priority{0, 3, 6} {
			p := telemetry.Probe{Target: d.graph.Nodes[peer].Name, Priority: priority}
			trip := uint64(10_000)
			if priority == 3 && d.graph.Ports[peer].PeerNode == d.graph.Ports[stalled].PeerNode {
				p.Lost = uint64(d.stalledFor() / telemetry.Second)
			}
			if d.graph.Ports[peer].PeerNode == d.graph.Ports[d.node].PeerNode {
				trip = 4000
			}
			p.Answered = uint64((d.now-rigStart)/telemetry.Second) - p.Lost
			p.RoundTripNs = p.Answered * trip
			probes = append(probes, p)
		}
	}
	return probes
}

func (d rigDevice) settings(name string) string {
	if d.graph.IsHost(d.node) {
		return fmt.Sprintf(
			"root@%s:~# dcb pfc show dev eth0\nprio-pfc 0:off 1:off 2:off 3:on 4:off 5:off 6:off 7:off\nroot@%[1]s:~# dcb app show dev eth0\ndscp-prio 26:3\n",
			name)
	}
	rows := map[string]map[string]string{
		"DEVICE_METADATA|localhost": {
			"hostname": name,
		},
		"DSCP_TO_TC_MAP|M":           {"26": "3"},
		"TC_TO_PRIORITY_GROUP_MAP|M": {"3": "3"},
		"TC_TO_QUEUE_MAP|M":          {"3": "3"},
		"BUFFER_POOL|in":             {"type": "ingress", "mode": "dynamic", "size": "20000000"},
		"BUFFER_PROFILE|lossless": {
			"pool":       "in",
			"size":       "500000",
			"xoff":       "480000",
			"xon":        "20000",
			"dynamic_th": fmt.Sprint(d.alpha[name]),
		},
		"WRED_PROFILE|W": {
			"ecn":                    "ecn_all",
			"wred_green_enable":      "true",
			"green_min_threshold":    "40000",
			"green_max_threshold":    "100000",
			"green_drop_probability": "20",
		},
	}
	for id, port := range d.graph.PortsOf(d.node) {
		n := fmt.Sprint(d.graph.PortNumber(id))
		rows["PORT|"+n] = map[string]string{
			"speed":        fmt.Sprint(int64(port.Rate / 1e6)),
			"mtu":          "9100",
			"admin_status": "up",
		}
		rows["PORT_QOS_MAP|"+n] = map[string]string{
			"dscp_to_tc_map":  "M",
			"tc_to_pg_map":    "M",
			"tc_to_queue_map": "M",
			"pfc_enable":      "3",
			"pfcwd_sw_enable": "3",
		}
		rows["PFC_WD|"+n] = map[string]string{"action": "drop", "detection_time": "200", "restoration_time": "200"}
		rows["BUFFER_PG|"+n+"|3"] = map[string]string{"profile": "lossless"}
		rows["QUEUE|"+n+"|3"] = map[string]string{"wred_profile": "W"}
	}
	text, _ := json.MarshalIndent(rows, "", " ")
	return string(text)
}

// request goes to no socket. Headers are names and values in turn.
func request(h http.Handler, path string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil)
	out := httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	h.ServeHTTP(out, r)
	return out
}

func get[T any](t testing.TB, w *Watcher, path string) T {
	t.Helper()
	out := request(w.Handler(""), path)
	var a answer[T]
	if err := json.Unmarshal(out.Body.Bytes(), &a); err != nil || out.Code != http.StatusOK {
		t.Fatalf("%s: status %d, %v: %s", path, out.Code, err, out.Body)
	}
	return a.Data
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}
