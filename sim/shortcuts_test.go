package sim_test

import (
	"fmt"
	"reflect"
	"testing"
)

func TestRareAcksSetOffNoMoreTimeoutsBehindASlowNIC(t *testing.T) {
	const slow = `
topology: {single_switch: {hosts: 33}}
workload: [{incast: {senders: 32, to: h0, size: 1MB}}]
faults: [{slow_nic: {hosts: h0, rate: 1Gbps}}]`
	rare := simulate(t, slow).Summary
	each := simulate(t, slow, "nic.ack_every=1").Summary
	if rare.Timeouts > each.Timeouts || rare.AckedBytes != 32_000_000 {
		t.Errorf("%d timeouts against %d, and %d bytes", rare.Timeouts, each.Timeouts, rare.AckedBytes)
	}
}

func TestRareAcksLeaveThroughputSmooth(t *testing.T) {
	const long = "topology: {single_switch: {hosts: 2}}\nworkload: [{flows: [{src: h0, dst: h1, size: 1GB}]}]"
	for _, stop := range []string{"stop=50us", "stop=60us", "stop=333us"} {
		rare := simulate(t, long, stop).Summary.AckedBytes
		each := simulate(t, long, stop, "nic.ack_every=1").Summary.AckedBytes
		within(t, "the payload at "+stop, float64(rare), float64(each), 0.06)
	}
}

func TestPayloadWhoseAcksAreStuckIsNotAcknowledged(t *testing.T) {
	const stuck = `
topology: {single_switch: {hosts: 2}}
workload: [{flows: [{src: h0, dst: h1, size: 100KB, start: 10us}]}]
faults: [{stalled_nic: {hosts: h0}}]
stop: 1ms`
	if acked := simulate(t, stuck).Summary.AckedBytes; acked != 0 {
		t.Errorf("%d bytes", acked)
	}
}

func TestBookingAheadChangesNoVerdict(t *testing.T) {
	const incast = `
topology: {leaf_spine: {leaves: 2, spines: 2, hosts_per_leaf: 4}, host_links: {rate: 400Gbps, length: 1m}}
switch: {buffer: {threshold: 200KB}}
cc: {algorithm: none}
workload: [{all_to_all: {size: 300KB}}]`
	isBooked := false
	for _, set := range []string{
		"nic.mtu=4096", "nic.mtu=64", "switch.buffer.headroom=20KB", "switch.buffer.threshold=4KB",
		"faults=[{link_errors: {rate: 0.01}}]", "overrides=[{devices: [h1], pfc: {enabled: false}}]",
	} {
		for seed := range 3 {
			booked := simulate(t, incast, set, fmt.Sprint("seed=", seed+1)).Summary
			exact := simulate(t, incast, set, fmt.Sprint("seed=", seed+1), "model.book_ahead=0s").Summary
			if booked.Drops != exact.Drops {
				t.Errorf("%s: %d drops, against %d", set, booked.Drops, exact.Drops)
			}
			isBooked = isBooked || !reflect.DeepEqual(booked, exact)
		}
	}
	if !isBooked {
		t.Error("booking ahead changed nothing, so it was never on")
	}
}
