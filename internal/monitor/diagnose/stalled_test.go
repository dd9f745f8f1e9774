package diagnose

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
)

func (r *rig) dropAtNIC() { r.lane("h0:1", 3).Values[telemetry.IngressDrops] += halfBusy / 4096 }

func TestANICThatDropsInPlaceOfPausingIsStillItsStorm(t *testing.T) {
	r := smallRig(t)
	r.run(3, r.storm)
	for range 3 {
		r.run(5, nil) // its peers wait for their timeouts
		r.run(2, r.dropAtNIC)
	}
	report := r.run(1, nil)
	expect(t, report, "#1 pause-storm h0 [h0 h2 h1 h3]")
	if message := report.Incidents[0].Message; !strings.Contains(message, "drops what arrives") {
		t.Errorf("message: %s", message)
	}
	expect(t, r.run(70, nil), "#1 pause-storm h0 [h0 h2 h1 h3] for 24 s")
}

func TestOtherDropsAfterAStormAreTheirOwnIncident(t *testing.T) {
	const want = "#2 lossless-drops h0 [h0]; #1 pause-storm h0 [h0 h2 h1 h3] for 3 s"
	r := smallRig(t)
	r.run(3, r.storm)
	r.run(10, nil)
	expect(t, r.run(1, all(r.dropAtNIC, func() { r.hold("leaf0:1", "h0:1", 0.01) })), want)

	r = smallRig(t)
	r.run(3, r.storm)
	r.run(100, nil)
	expect(t, r.run(1, r.dropAtNIC), want)

	r = smallRig(t)
	r.run(3, r.storm)
	r.run(10, nil)
	expect(t, r.run(1, func() { r.lane("h0:1", 3).Values[telemetry.IngressDrops] += 1000 }), want)
}
