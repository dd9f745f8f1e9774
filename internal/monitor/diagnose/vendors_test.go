package diagnose

import (
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
)

// A busy port counts many pauses of all priorities together, and its queue 3 is idle.
func TestSummedPausesStallAQueueOnlyIfNoOtherIsLossless(t *testing.T) {
	reading := func(seconds uint64) []telemetry.Snapshot {
		var lanes telemetry.Lanes
		lanes.Set("1", telemetry.WholePort, telemetry.TxBytes, seconds*11e9)
		lanes.Set("1", telemetry.WholePort, telemetry.PauseFramesReceived, seconds*5000)
		lanes.SetSumsPauses("1")
		lanes.Set("1", 3, telemetry.TxBytes, 64)
		return []telemetry.Snapshot{{Device: "leaf1", At: telemetry.Instant(seconds) * telemetry.Second, Lanes: lanes.List}}
	}
	for lossless, want := range map[uint8]bool{1 << 3: true, 1<<3 | 1<<4: false} {
		report, err := Between(&telemetry.Cabling{Lossless: lossless}, Readings{Before: reading(10), After: reading(70)})
		isStorm := len(report.Incidents) > 0 && report.Incidents[0].Kind == PauseStorm
		if err != nil || isStorm != want {
			t.Errorf("with the lossless priorities %b: %+v, %v", lossless, report.Incidents, err)
		}
	}
}
