package web

import (
	"slices"

	"github.com/sluice/sluice/internal/device/fabricmap"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/wording"
)

// LongestName is how many bytes of a name a page shows.
const LongestName = 60

const groupNote = " A group has the colour of its most paused port, or else of its mean load."

// MapNotes say how devices are grouped.
var MapNotes = map[fabricmap.Detail]string{
	fabricmap.Devices: "Every device is shown.",
	fabricmap.Racks:   "Hosts are grouped by their switch, which is their rack or their rail." + groupNote,
	fabricmap.Pods: "Devices are grouped by pod, or group of rails, and by plane of spines; " +
		"a small cell is a switch or its hosts." + groupNote,
	fabricmap.Blocks: "Neighbouring devices of each tier are grouped." + groupNote,
}

// MapData is a map as assets/gauges.js takes it.
type MapData struct {
	Ring    bool         `json:"ring"`
	Boxes   []boxData    `json:"boxes"`
	Cells   []string     `json:"cells"`
	Bundles []bundleData `json:"bundles"`
}

type boxData struct {
	Name      string          `json:"name"`
	First     string          `json:"first"` // the name of its first device's machine
	Tier      int             `json:"tier"`
	Devices   int             `json:"devices"`
	FirstCell fabricmap.Gauge `json:"firstCell"`
	EndCell   fabricmap.Gauge `json:"endCell"`
}

type bundleData struct {
	From  int `json:"from"`
	To    int `json:"to"`
	Links int `json:"links"`
}

// MapDataOf names the boxes and the cells.
func MapDataOf(m *fabricmap.Map) MapData {
	d := MapData{Ring: m.Ring, Bundles: []bundleData{}}
	for _, box := range m.Boxes {
		d.Boxes = append(d.Boxes, boxData{
			Name:      nameOf(m.Graph, box.Devices),
			First:     wording.Clip(m.Graph.MachineName(box.Devices[0]), LongestName),
			Tier:      box.Tier,
			Devices:   len(box.Devices),
			FirstCell: box.FirstCell,
			EndCell:   box.EndCell,
		})
	}
	for _, cell := range m.Cells {
		d.Cells = append(d.Cells, nameOf(m.Graph, cell.Devices))
	}
	for _, bundle := range m.Bundles {
		d.Bundles = append(d.Bundles, bundleData(bundle))
	}
	return d
}

// Name is that of a gauge, as assets/gauges.js gives it.
func (d *MapData) Name(gauge fabricmap.Gauge) string {
	direction := int(gauge) - len(d.Cells)
	if direction < 0 {
		return d.Cells[gauge]
	}
	bundle := d.Bundles[direction/2]
	if direction%2 == 1 {
		bundle.From, bundle.To = bundle.To, bundle.From
	}
	name := d.Boxes[bundle.From].Name + " → " + d.Boxes[bundle.To].Name
	if bundle.Links > 1 {
		name += " (" + wording.Grouped(bundle.Links) + " links)"
	}
	return name
}

// nameOf gives a range only if it has no gaps.
func nameOf(g *graph.Graph, devices []graph.NodeID) string {
	name := func(node graph.NodeID) string { return wording.Clip(g.Nodes[node].Name, LongestName) }
	first := slices.Min(devices)
	last := slices.Max(devices)
	switch {
	case first == last:
		return name(first)
	case int(last-first)+1 == len(devices):
		return name(first) + " – " + name(last)
	default:
		return wording.AndMoreGrouped(name(first), len(devices)-1)
	}
}
