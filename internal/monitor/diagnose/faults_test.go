package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/units"
)

const whole = telemetry.WholePort

// take undoes a second's traffic of a port in one direction.
func (r *rig) take(port string, bytes telemetry.Counter) {
	r.lane(port, 3).Values[bytes] -= halfBusy
	r.lane(port, whole).Values[bytes] -= halfBusy
}

// idle has h0's link carry nothing.
func (r *rig) idle() {
	for _, port := range []string{"h0:1", "leaf0:1"} {
		r.take(port, telemetry.TxBytes)
		r.take(port, telemetry.RxBytes)
	}
}

func all(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

func TestABounceIsHarmlessOnlyIfAnIdleHostMayHaveRebooted(t *testing.T) {
	for name, c := range map[string]struct {
		port   string
		isIdle bool
		errors uint64
		want   string
	}{
		"busy":                {"leaf0:1", false, 0, "#1 link-down h0 [h0]"},
		"idle":                {"leaf0:1", true, 0, "#1 host-link-down h0 [h0]"},
		"idle, with errors":   {"leaf0:1", true, 5000, "#1 link-down h0 [h0]"},
		"counted by the host": {"h0:1", true, 0, "#1 link-down h0 [h0]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := smallRig(t)
			traffic := func() {}
			if c.isIdle {
				traffic = r.idle
			}
			r.run(10, traffic)
			bounce := all(r.adding(c.port, telemetry.LinkDowns, 1), r.adding(c.port, telemetry.CRCErrors, c.errors))
			expect(t, r.run(1, all(traffic, bounce)), c.want)
		})
	}
}

func TestAHostThatLosesItsLinkIsAWarningIfItWasBusy(t *testing.T) {
	for idleFor, want := range map[int]string{0: "#1 link-down h0 [h0]", 10: "#1 host-link-down h0 [h0]"} {
		r := smallRig(t)
		r.run(idleFor, r.idle)
		r.silent["h0"] = true
		r.lane("leaf0:1", whole).Set(telemetry.LinkIsDown, 1)
		expect(t, r.run(30, r.idle), want)
	}
}

func TestABusyHostThatFallsSilentIsCutOff(t *testing.T) {
	r := smallRig(t)
	expect(t, r.run(4, r.idle), "") // its job ended, or its peers wait for a timeout
	resend := r.adding("leaf0:1", telemetry.TxBytes, 4e6)
	expect(t, r.run(1, all(r.idle, resend)), "")
	expect(t, r.run(1, r.idle), "#1 cut-off h0 [h0]")
	expect(t, r.run(5, nil), "#1 cut-off h0 [h0] for 1 s")

	r = smallRig(t)
	expect(t, r.run(200, all(r.idle, r.adding("leaf0:1", telemetry.TxBytes, 20_000))), "") // broadcasts
	expect(t, r.run(3, all(r.idle, r.adding("h0:1", telemetry.Timeouts, 1))), "#1 unanswered beyond h0:1 [h0]")
}

func TestAFewErrorsAddUpOnOneLinkOnly(t *testing.T) {
	for _, counter := range []telemetry.Counter{telemetry.CRCErrors, telemetry.SymbolErrors} {
		r := smallRig(t)
		strike := func(port string, quiet int) Report {
			r.run(1, r.adding(port, counter, 1))
			return r.run(quiet, nil)
		}
		for _, port := range []string{"h1:1", "h2:1", "h3:1"} {
			expect(t, strike(port, 20), "")
		}
		for range 3 {
			expect(t, strike("h0:1", 700), "")
		}
		strike("h0:1", 100)
		strike("leaf0:1", 100)
		expect(t, strike("h0:1", 100), "#1 corrupting-link h0 [h0]")
	}
}

func TestCorrectedBitsMatterOnlyNearTheLimitOfFEC(t *testing.T) {
	for bits, want := range map[uint64]string{1e6: "", 3e7: "#1 marginal-link h0 [h0]"} { // of 1e11
		r := smallRig(t)
		expect(t, r.run(3, r.adding("h0:1", telemetry.CorrectedBits, bits)), want)
	}
}

func TestQueuePairsThatDie(t *testing.T) {
	type gains map[telemetry.Counter]uint64
	for name, c := range map[string]struct {
		gains
		isOldDriver bool
		want        string
	}{
		"counted": {gains{telemetry.RetriesExceeded: 1}, false, "#1 dead-queue-pairs h0 [h0]"},
		"an old driver": {gains{telemetry.Timeouts: 7, telemetry.FailedRequests: 9, telemetry.FlushedRequests: 8},
			true, "#1 dead-queue-pairs h0 [h0]"},
		"a job that ends": {gains{telemetry.Timeouts: 1, telemetry.FailedRequests: 64, telemetry.FlushedRequests: 64},
			true, ""},
		"a wrong key": {gains{telemetry.FailedRequests: 1}, false, "#1 failed-requests h0 [h0]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := smallRig(t)
			if c.isOldDriver {
				r.lane("h0:1", whole).Remove(telemetry.RetriesExceeded)
			}
			r.advance(func() {
				for counter, gain := range c.gains {
					r.adding("h0:1", counter, gain)()
				}
			})
			r.Observe(&telemetry.Snapshot{Device: "h0", At: r.now, Lanes: r.lanes[0]}) // with no round before the next
			expect(t, r.run(20, nil), c.want)
		})
	}
}

func TestQueuePairsThatDieElsewhereAreANewIncident(t *testing.T) {
	r := smallRig(t)
	r.run(1, r.adding("h0:1", telemetry.RetriesExceeded, 1))
	r.run(30, nil)
	expect(t, r.run(1, r.adding("h3:1", telemetry.RetriesExceeded, 8)),
		"#2 dead-queue-pairs h3 [h3]; #1 dead-queue-pairs h0 [h0]")
}

func TestRDMAWithoutPFC(t *testing.T) {
	for name, c := range map[string]struct {
		rdma, lossy uint64
		want        string
	}{
		"all in its priority": {halfBusy, 1e9, ""},
		"with its CNPs":       {halfBusy + 1e8, 1e8, ""},
		"looped back":         {2 * halfBusy, 1e3, ""},
		"a third without":     {halfBusy + 3e9, 3e9, "#1 wrong-priority h0 [h0]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := smallRig(t)
			r.lanes[0] = append(r.lanes[0], telemetry.Lane{Port: "1", Present: 1 << telemetry.TxBytes})
			send := func() { r.lane("h0:1", 0).Values[telemetry.TxBytes] += c.lossy }
			expect(t, r.run(4, all(send, r.adding("h0:1", telemetry.RDMABytesSent, c.rdma))), c.want)
		})
	}
}

func TestSlowLinks(t *testing.T) {
	for name, c := range map[string]struct {
		slow       string
		knowsRates bool
		want       string
	}{
		"a host":                  {"h1:1", false, "#1 slow-link h1 [h1]"},
		"an uplink":               {"spine1:1", false, "#1 slow-link leaf0 [h0 h1 h2 h3]"},
		"a whole rack, by design": {"h0:1 h1:1 h2:1 h3:1", false, ""},
		"half of one, by design":  {"h0:1 h1:1", false, ""},
		"below the cabling's":     {"h0:1 h1:1", true, "#1 slow-link h0 [h0]; #2 slow-link h1 [h1]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}, fabric_links: {rate: 400Gbps}")
			r.cabling.UnknownRates = map[graph.PortID]bool{}
			for id, port := range r.graph.Ports {
				r.cabling.UnknownRates[graph.PortID(id)] = !c.knowsRates
				r.lane(r.portName(portID(id)), whole).Set(telemetry.RateMbps, uint64(port.Rate/units.Mbps))
			}
			expect(t, r.run(3, nil), "")
			for port := range strings.FieldsSeq(c.slow) {
				r.lane(port, whole).Values[telemetry.RateMbps] /= 2
			}
			expect(t, r.run(3, nil), c.want)
		})
	}
}

func TestABlackholeAtAnotherSpineIsANewIncident(t *testing.T) {
	for _, c := range []struct {
		quiet        int
		second, want string
	}{
		{15, "spine1", "#2 spine1 open; #1 spine0 over; "}, {5, "spine1", "#2 spine1 open; #1 spine0 over; "},
		{0, "spine1", "#2 spine1 open; #1 spine0 over; "}, {15, "spine0", "#1 spine0 open; "},
	} {
		r := newRig(t, "leaf_spine: {leaves: 4, spines: 2, hosts_per_leaf: 4}")
		r.probeAll(7)
		rack := func(host string) portID { return portID(r.across(r.devices[r.findDevice(host)].ports[0])) }
		healthy := func() { r.answer(10, 0, func(_, _ string) bool { return false }) }
		blackhole := func(spine string) func() {
			return func() {
				r.answer(10, 5, func(from, to string) bool { return rack(from) != rack(to) })
				r.adding(spine+":1", telemetry.RxBytes, 1e8)()
			}
		}
		r.run(3, healthy)
		r.run(10, blackhole("spine0"))
		r.run(c.quiet, healthy)
		got := ""
		for _, i := range r.run(25, blackhole(c.second)).Incidents {
			state := map[bool]string{true: "open", false: "over"}[i.End == nil]
			got += fmt.Sprintf("#%d %s %s; ", i.ID, i.Culprit, state)
		}
		if got != c.want {
			t.Errorf("%s after %d quiet polls: %s", c.second, c.quiet, got)
		}
	}
}

func TestRetransmissionsElsewhereAreANewIncident(t *testing.T) {
	r := smallRig(t)
	r.run(3, r.adding("h2:1", telemetry.Retransmissions, 5000))
	r.run(10, nil)
	expect(t, r.run(3, r.adding("h0:1", telemetry.Retransmissions, 500)),
		"#2 retransmitting beyond h0:1 [h0]; #1 retransmitting beyond h2:1 [h2] for 3 s")
}

func TestAHostThatGetsOnlyCNPsIsNotCutOff(t *testing.T) {
	r := newRig(t, "leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 2}", 6)
	r.run(2, nil)
	notify := func() {
		r.lane("leaf0:1", 6).Values[telemetry.TxBytes] += 4e6
		r.lane("leaf0:1", whole).Values[telemetry.TxBytes] += 4e6
	}
	expect(t, r.run(4, all(r.idle, notify)), "")
}
