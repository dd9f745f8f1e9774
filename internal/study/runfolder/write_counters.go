package runfolder

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/table"
	"github.com/sluice/sluice/sim"
	"github.com/sluice/sluice/units"
)

const (
	laneColumns = "device,port,peer,priority"
	// totalsColumns are those that only the table of ports has, and peak_held_bytes, which stands among them there.
	totalsColumns = "rate_bps,lossless,tx_packets,rx_packets,dropped_bytes,peak_queued_bytes,peak_held_bytes," +
		"threshold_bytes,peak_headroom_bytes,headroom_bytes"
)

func headerOf(columns []telemetry.Column) string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return strings.Join(names, ",")
}

func writeLane(w *table.Writer, lane *sim.Lane) {
	w.Text(lane.Device).Int(int64(lane.Port)).Text(lane.Peer).Int(int64(lane.Priority))
}

func writeColumns(w *table.Writer, columns []telemetry.Column, c *sim.Counters) {
	for i := range columns {
		switch value := columns[i].Get(c); {
		case value == 0: // as most are
			w.Zero()
		case columns[i].IsTime:
			w.Nanoseconds(units.Time(value))
		default:
			w.Int(value)
		}
	}
}

func writePorts(out io.Writer, result *sim.Result) error {
	peak := slices.IndexFunc(telemetry.Columns, func(c telemetry.Column) bool { return c.Name == "peak_held_bytes" })
	before := telemetry.Columns[:peak]
	after := telemetry.Columns[peak+1:]
	w := table.NewWriter(out, laneColumns+","+headerOf(before)+","+totalsColumns+","+headerOf(after))
	for t := range result.Lanes() {
		writeLane(w, &t.Lane)
		writeColumns(w, before, &t.Counters)
		w.Int(int64(t.Rate)).Text(strconv.FormatBool(t.Lossless)).Int(t.TxPackets, t.RxPackets, int64(t.DroppedBytes))
		w.Int(int64(t.PeakQueued), int64(t.PeakHeld), int64(t.ThresholdAtPeak))
		w.Int(int64(t.PeakHeadroom), int64(t.Headroom))
		writeColumns(w, after, &t.Counters)
		w.End()
	}
	return w.Flush()
}

func writeCounters(out io.Writer, result *sim.Result) error {
	w := table.NewWriter(out, "time_ns,"+laneColumns+","+headerOf(telemetry.Columns))
	for sample := range result.Samples() {
		w.Nanoseconds(sample.At)
		writeLane(w, &sample.Lane)
		writeColumns(w, telemetry.Columns, &sample.Counters)
		w.End()
	}
	return w.Flush()
}
