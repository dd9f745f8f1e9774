package model

import (
	"maps"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/fabric"
	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/scenario"
	"github.com/sluice/sluice/units"
)

// preset is InfiniBand or another simulator's model, as ordinary settings.
func (m *Model) preset() fabric.Fabric {
	if m.Subnet != nil {
		return m.infiniBandPreset()
	}
	switch m.Scenario.Compat {
	case scenario.CompatHPCC:
		return m.hpccPreset()
	case scenario.CompatHtsim:
		return htsimPreset()
	case scenario.CompatUEC:
		return uecPreset()
	}
	return fabric.Fabric{}
}

// withPresetParams makes dcqcn-nic what HPCC's simulator has under that name, if its model is asked for.
func (m *Model) withPresetParams(config cc.Config) cc.Config {
	if m.Scenario.Compat != scenario.CompatHPCC || config.Algorithm != "dcqcn-nic" {
		return config
	}
	params := map[string]string{"byte_counter": "0B", "shorten_gap": "false", "g": "1/256", "min_rate": "100Mbps"}
	maps.Copy(params, config.Params)
	return cc.Config{Algorithm: config.Algorithm, Params: params}
}

// peerPreset is what both peers leave out: framing beyond a header, cells, timers and messages.
func peerPreset() (f fabric.Fabric) {
	f.PFC.Reaction = fabric.AllLinks(units.Time(0))
	f.Switch.Buffer.Cell = units.Byte
	f.NIC.RetransmitTimeout = new(units.Time(0))
	f.NIC.TimeoutRTTs = new(0)
	f.NIC.AckEvery = 1
	f.NIC.MessageSize = 2 * units.GiB
	f.NIC.JobTimeout = new(units.Time(0))
	f.Model = fabric.Model{FirstOverhead: size(0), PadPayload: new(false), Gap: size(0), PausesExpire: new(false)}
	return f
}

// hpccPreset has the constants of HPCC's ns-3 simulator.
func (m *Model) hpccPreset() fabric.Fabric {
	f := peerPreset()
	f.QoS.Queues = map[int]fabric.Queue{0: {Strict: new(true)}, 6: {Strict: new(false)}, 7: {Strict: new(false)}}
	f.PFC.Priorities = []int{1, 2, 3, 4, 5, 6, 7}
	f.NIC.MTU = 1000
	f.NIC.Retries = new(1000) // the peer has no limit, and so may never end

	buffer := &f.Switch.Buffer
	buffer.Size = 16 * units.MiB
	buffer.Reserve = size(4096)
	buffer.XONOffset = size(3072)
	buffer.Headroom = byLink(m.switchPorts(),
		func(port *graph.Port) units.Bytes { return port.Rate.BytesIn(3 * port.Delay) })
	buffer.Alpha = byRate(m.switchPorts(), func(rate units.Rate) units.Ratio {
		alpha := units.Ratio(1.0 / 8)
		for ; rate > m.Graph.Ports[0].Rate && alpha < 1; rate /= 2 {
			alpha *= 2
		}
		return alpha
	})

	q := &f.Model
	q.DataOverhead = size(48)
	q.AckSize = 60
	q.PauseSize = size(43)
	q.TelemetryUnit = new(1)
	if m.Algorithm.Telemetry {
		q.AckSize = 46 // without it, the frame is padded to 60
	}
	if m.Scenario.CC.Algorithm == "timely" {
		q.DataOverhead = size(56) // a timestamp
	}
	q.WholeNanoseconds = new(true)
	q.Hash = "murmur3"
	q.Notification = "ack"
	q.Ideal = "hpcc"
	q.IgnoreDuplicates = new(true)
	q.NakRepeat = new(500 * units.Microsecond)
	q.BudgetPerPort = new(true)
	return f
}

// htsimPreset has the constants of htsim's RoCE model.
func htsimPreset() fabric.Fabric {
	f := peerPreset()
	f.NIC.MTU = 4000
	f.Switch.ECN.Enabled = new(false)
	buffer := &f.Switch.Buffer
	buffer.Reserve = size(0)
	buffer.Threshold = size(60_000)
	buffer.XONOffset = size(12_000)
	f.Model.DataOverhead = size(64)
	f.Model.AckSize = 64
	f.Model.PauseSize = size(0)
	f.Model.Release = "end"
	return f
}
