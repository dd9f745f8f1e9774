package workload

import "github.com/sluice/sluice/units"

// Pingmesh is probes of 512 bytes and their replies, in a simulation as in sluice agent. They are no flows.
type Pingmesh struct {
	Hosts       Hosts      `yaml:"hosts" doc:"Who takes part. Default all that are in a rack."`
	Classes     []int      `yaml:"classes" doc:"The DSCPs to probe. Default: one for each priority among nic.dscp, the other lossless ones, nic.cnp_dscp and 0." range:"0..63"`
	Peers       int        `yaml:"peers" doc:"The most hosts that one probes in each scope: its rack, its podset, and the fabric beyond. Default 8." range:"1..64"`
	SourcePorts int        `yaml:"source_ports" doc:"How many UDP source ports each pair takes in turn, from 49153. Default 128." range:"1..16383"`
	Every       units.Time `yaml:"every" doc:"Time between the probes of a host. Default 50ms." range:"100ns..1h"`
	Timeout     units.Time `yaml:"timeout" doc:"A probe with no reply by then is lost. Default: 20 times every." range:"100ns..20h"`
	Start       units.Time `yaml:"start" doc:"When it begins in a simulation. Default 0s." range:"0s..24h"`
	Duration    units.Time `yaml:"duration" doc:"How long it goes on there. Default: until each host has been through its list once." range:"1ns..24h"`
}
