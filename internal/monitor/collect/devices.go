package collect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/nodelist"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/countersdb"
)

func instantOf(t time.Time) telemetry.Instant { return telemetry.Instant(t.UnixNano()) }

func (r *Result) note(device string, texts ...string) {
	for _, text := range texts {
		r.Notes = append(r.Notes, Note{Device: device, Text: text})
	}
}

func (r *Result) noteUnusable(device string, texts ...string) {
	for _, text := range texts {
		r.Notes = append(r.Notes, Note{Device: device, Text: text, IsUnusable: true})
	}
}

func (r *Result) addSettings(device, extension, text string) {
	if text != "" {
		name := strings.ReplaceAll(device, "/", "_") + extension
		r.Settings = append(r.Settings, Settings{device, textfile.File{Name: name, Text: text, Session: text}})
	}
}

// addSwitch reports whether the database had any counter.
func (r *Result) addSwitch(name string, at telemetry.Instant, db *countersdb.DB) bool {
	s, remarks := db.Snapshot()
	r.note(name, remarks.Missing...)
	if remarks.Garbled != "" {
		r.noteUnusable(name, remarks.Garbled)
	}
	s.Device = name
	s.At = at
	if len(s.Lanes) > 0 {
		r.Snapshots = append(r.Snapshots, s)
	}
	return len(s.Lanes) > 0
}

// namesInReading are those that a host gives itself.
func namesInReading(h *hoststat.Host) []string {
	if probers := slices.Collect(maps.Keys(h.Probes())); len(probers) == 1 {
		return []string{probers[0], h.Name}
	}
	return []string{h.Name}
}

// addHost gives each InfiniBand port a snapshot of its own, since it is a device of its own in the cabling.
func (r *Result) addHost(d *directory, name string, at telemetry.Instant, h *hoststat.Host, ask Ask) {
	h.Complete()
	h.TieCards()
	h.DropRepeatedPorts()
	for _, nic := range h.DropOrdinaryNICs() {
		r.note(name, nic+" is passed over: it has no RDMA device")
	}
	r.noteUnusable(name, h.Unusable()...)
	for _, id := range h.PortIDs() {
		port := h.Ports[id]
		if port.LinkLayer == "" && (d.IsInfiniBand() || d.Graph == nil && looksLikeInfiniBand(h, port)) {
			port.LinkLayer = hoststat.InfiniBand
		}
		if port.LinkLayer != hoststat.InfiniBand {
			continue
		}
		var lanes telemetry.Lanes
		adapter := d.adapter(name, id, h)
		port.Counts.AddInfiniBand(&lanes, id.Number)
		if lanes.List != nil {
			r.Snapshots = append(r.Snapshots,
				telemetry.Snapshot{Device: adapter, IsHost: true, IsInfiniBand: true, At: at, Lanes: lanes.List})
		}
		r.note(adapter, port.Counts.Remarks(id.Number)...)
	}
	probes := h.Probes()
	if lanes := h.EthernetLanes(); lanes != nil {
		for i := range lanes {
			if lanes[i].Port == "" {
				lanes[i].Port = d.unnamedPort(name)
			}
		}
		r.Snapshots = append(r.Snapshots,
			telemetry.Snapshot{Device: name, IsHost: true, At: at, Lanes: lanes, Probes: probes[name]})
		delete(probes, name)
	}
	for _, prober := range slices.Sorted(maps.Keys(probes)) {
		r.Snapshots = append(r.Snapshots,
			telemetry.Snapshot{Device: prober, IsHost: true, At: at, Probes: probes[prober]})
	}
	r.note(name, h.Remarks()...)
	if len(h.NICs)+len(h.Ports) == 0 {
		r.note(name, "has no RDMA device that could be read")
	}
	if ask.Settings {
		r.addSettings(name, ".txt", h.Transcript(name))
	}
}

// looksLikeInfiniBand is for readings that lack the link layer, as node_exporter's do. A RoCE port has a PortXmitWait
// too, but also an interface and counts of CNPs.
func looksLikeInfiniBand(h *hoststat.Host, port *hoststat.Port) bool {
	_, waits := port.Counts["port_xmit_wait"]
	_, heedsCNPs := port.Counts["rp_cnp_handled"]
	return waits && !heedsCNPs && port.Interface == "" && len(h.NICs) == 0
}

// adapter goes by the GUID, or by the description that rdma-ndd gives, or by the machine if each side has only one.
func (d *directory) adapter(machine string, id hoststat.PortID, h *hoststat.Host) string {
	described := machine + " " + id.Device
	short := nodelist.ShortName(machine)
	names := []string{h.Ports[id].GUID}
	for _, name := range []string{described, short + " " + id.Device} {
		names = append(names, name, name+"/P"+id.Number)
	}
	inUse := slices.DeleteFunc(h.PortIDs(), func(other hoststat.PortID) bool {
		return h.Ports[other].Counts[hoststat.LinkIsDown] == 1 && len(h.Ports) > 1
	})
	if slices.Equal(inUse, []hoststat.PortID{id}) {
		names = append(names, machine, short)
	}
	for i := range names {
		names[i] = d.byName[names[i]]
	}
	return cmp.Or(append(names, short+" "+id.Device)...)
}
