package model

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/protocol/transport"
	"github.com/sluice/sluice/units"
)

// fillSettings lays the scenario over its preset, and that over the defaults. Some defaults follow
// from other settings, so they go under afterwards.
func (m *Model) fillSettings() error {
	s := m.Scenario
	s.Overrides = slices.Clone(s.Overrides)
	keepTimeoutAsGiven(&s.NIC)
	for i := range s.Overrides {
		keepTimeoutAsGiven(&s.Overrides[i].NIC)
	}
	s.Switch = document.Overlay(m.dctcpMarking(), s.Switch)
	s.Fabric = document.Overlay(document.Overlay(m.defaults(), m.preset()), s.Fabric)
	m.settleNotification()
	if err := m.assignProfiles(); err != nil {
		return err
	}
	s.NIC.AckEvery = cmp.Or(s.NIC.AckEvery, m.usualAckEvery())
	buffer := fabric.Buffer{XONOffset: size(2 * m.LargestFrame()), Headroom: m.ampleHeadroom(m.switchPorts())}
	s.Switch.Buffer = document.Overlay(buffer, s.Switch.Buffer)
	receive := fabric.Receive{Headroom: m.ampleHeadroom(m.Graph.Ports[:m.Graph.HostPorts()])}
	s.NIC.Receive = document.Overlay(receive, s.NIC.Receive)
	if err := m.assignProfiles(); err != nil {
		return err
	}
	s.Switch.Buffer.Size = cmp.Or(s.Switch.Buffer.Size, m.ampleBufferSize())
	if err := m.assignProfiles(); err != nil {
		return err
	}
	m.fillTimeouts()
	return m.assignProfiles()
}

// usualAckEvery is that of Linux's rxe driver (RXE_MAX_PKT_PER_ACK); mlx5 asks every 256 packets (log_ack_req_freq).
// Whatever is clocked by ACKs, or learns from them, gets one for each packet.
func (m *Model) usualAckEvery() int {
	const ofDrivers = 64
	needsAcks := func(c Control) bool { return c.IsUsed && (!c.IgnoresAcks || c.EchoIsCNP) }
	usesIRN := func(p Profile) bool { return p.NIC.Recovery == "irn" }
	if slices.ContainsFunc(m.Controls, needsAcks) || slices.ContainsFunc(m.Profiles, usesIRN) || m.MovesFlows() {
		return 1
	}
	return ofDrivers
}

// dctcpMarking is the step that DCTCP needs in TCP's usual priorities, unless the scenario sets the marking.
func (m *Model) dctcpMarking() (marking fabric.Switch) {
	s := m.Scenario
	if s.TCP.Algorithm != "dctcp" || len(s.Switch.ECN.Kmin)+len(s.Switch.ECN.Kmax) > 0 {
		return marking
	}
	marking.Priorities = map[int]fabric.Priority{}
	// 30 KB for each 10G
	step := byRate(m.switchPorts(), func(rate units.Rate) units.Bytes { return rate.BytesIn(24 * units.Microsecond) })
	for _, priority := range append(m.levelPriorities(true), s.QoS.DSCP[0]) {
		if own := s.Switch.Priorities[priority].ECN; len(own.Kmin)+len(own.Kmax) == 0 {
			marking.Priorities[priority] = fabric.Priority{ECN: fabric.ECN{Kmin: step, Kmax: step}}
		}
	}
	return marking
}

func (m *Model) defaults() fabric.Fabric {
	queues := map[int]fabric.Queue{}
	for priority := range 8 {
		queues[priority] = fabric.Queue{
			Strict: new(priority >= 6 || slices.Contains(m.levelPriorities(false), priority)),
			Weight: 1,
		}
	}
	ecn := fabric.ECN{Enabled: new(true)}
	ecn.Kmin = byRate(m.switchPorts(), func(rate units.Rate) units.Bytes { return m.Algorithm.Marking(rate).Kmin })
	ecn.Kmax = byRate(m.switchPorts(), func(rate units.Rate) units.Bytes { return m.Algorithm.Marking(rate).Kmax })
	ecn.Pmax = byRate(m.switchPorts(), func(rate units.Rate) units.Ratio { return m.Algorithm.Marking(rate).Pmax })
	return fabric.Fabric{
		Settings: fabric.Settings{
			QoS: fabric.QoS{Trust: "dscp", Queues: queues},
			PFC: fabric.PFC{
				Enabled:    new(true),
				Priorities: []int{3},
				Quanta:     65535,
				Refresh:    0.5,
				Scope:      "spine",
				Reaction:   byRate(m.Graph.Ports, longestReaction),
				Watchdog: fabric.Watchdog{
					Detection:   new(units.Time(0)),
					Action:      "drop",
					Restoration: 200 * units.Millisecond,
					Ports:       "all",
				},
			},
			Switch: fabric.Switch{
				Latency:           new(units.Time(0)),
				Forwarding:        "store-and-forward",
				ECN:               ecn,
				KeepsPCP:          new(false),
				MACTimeout:        new(300 * units.Second),
				ARPTimeout:        new(4 * 3600 * units.Second),
				DropIncompleteARP: new(false),
				Buffer: fabric.Buffer{
					Cell: 144, Reserve: new(4 * units.KiB), Alpha: fabric.AllLinks[units.Ratio](1.0 / 8), LossyAlpha: 1,
					Threshold: size(0), HeadroomPool: size(0), LossyThreshold: size(0), EgressLimit: size(0),
				},
			},
			Routing: fabric.Routing{
				Balance: "ecmp", HashFields: slices.Clone(hashFieldNames[:4]), FlowletGap: 100 * units.Microsecond,
				CONGA: fabric.CONGA{Bits: 3, Memory: 160 * units.Microsecond, Age: 10 * units.Millisecond},
			},
			NIC: fabric.NIC{
				OutOfOrder:     new(m.Graph.Planes > 0),
				ReorderWindow:  4096,
				ReorderTimeout: 100 * units.Microsecond,
				MTU:            4096,
				MessageSize:    units.GiB,
				DSCP:           new(26),
				CNPDSCP:        new(48),
				TimeoutRTTs:    new(3),
				Retries:        new(7),
				Pacing:         new(true),
				Recovery:       "go-back-n",
				IRN:            fabric.IRN{TimeoutLow: 100 * units.Microsecond, TimeoutHigh: 320 * units.Microsecond},
				MaxReads:       16,
				RNRTimer:       640 * units.Microsecond,
				RNRRetries:     new(transport.RetryForever),
				Receive: fabric.Receive{
					XOFF: 128 * units.KiB, PageSize: 4 * units.KiB, PageCache: 2048, MissDelay: new(units.Microsecond),
					RepostDelay: units.Microsecond, Watchdog: new(units.Time(0)),
				},
			},
			TCP: fabric.TCP{
				Algorithm:     "reno",
				MSS:           1460,
				StackDelay:    new(20 * units.Microsecond),
				InitialWindow: 10,
				MaxWindow:     4 * units.MiB,
				MinTimeout:    5 * units.Millisecond,
				Retries:       8,
			},
		},
		UET:           m.uetDefaults(),
		CapacityAware: fabric.CapacityAware{Enabled: new(false), HopDelay: new(units.Millisecond), Step: 1},
		Model: fabric.Model{
			DataOverhead: size(62), FirstOverhead: size(16), PadPayload: new(true), AckSize: 66, CNPSize: 78,
			PauseSize: size(64), Gap: size(20), TelemetrySize: size(42), TelemetryUnit: new(0),
			WholeNanoseconds: new(false), Hash: "seeded", Notification: "cnp", Release: "start", Ideal: "bound",
			PausesExpire: new(true), AcksIgnorePause: new(false), IgnoreDuplicates: new(false),
			NakRepeat: new(units.Time(0)), BudgetPerPort: new(false), BookAhead: new(200 * units.Nanosecond),
		},
	}
}

func size(bytes units.Bytes) *units.Bytes { return &bytes }

func (m *Model) switchPorts() []graph.Port { return m.Graph.Ports[m.Graph.HostPorts():] }

// KindOf is the key that a port has in a table by link.
func KindOf(port *graph.Port) fabric.LinkKind {
	return fabric.LinkKind{Rate: port.Rate, Delay: port.Delay}
}

// For looks up a filled-in setting, which has a value for every port.
func For[T any](setting fabric.ByLink[T], port *graph.Port) T {
	value, _ := setting.For(KindOf(port))
	return value
}

func byLink[T any](ports []graph.Port, value func(*graph.Port) T) fabric.ByLink[T] {
	table := fabric.ByLink[T]{}
	for i := range ports {
		if _, known := table[KindOf(&ports[i])]; !known {
			table[KindOf(&ports[i])] = value(&ports[i])
		}
	}
	return table
}

func byRate[T any](ports []graph.Port, value func(units.Rate) T) fabric.ByLink[T] {
	table := fabric.ByLink[T]{}
	for i, port := range ports {
		if i == 0 || port.Rate != ports[i-1].Rate {
			table[fabric.LinkKind{Rate: port.Rate}] = value(port.Rate)
		}
	}
	return table
}

func longestReaction(rate units.Rate) units.Time { return rate.TimeFor(chip.ReactionBytes(rate)) }
