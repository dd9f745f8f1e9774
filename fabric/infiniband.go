package fabric

import "github.com/sluice/sluice/units"

// InfiniBand replaces Ethernet's pauses, buffers and hashes by credits, virtual lanes and forwarding
// tables. It is set in OpenSM's own words. The text of each file is in the scenario's Files.
type InfiniBand struct {
	Enabled *bool `yaml:"enabled" doc:"Default: true if the topology is from ibnetdiscover or another key here is set."`

	TablesFile   string            `yaml:"tables_file" doc:"Forwarding tables, from dump_fts, ibroute or OpenSM's dumps. Default: those that sluice route computes."`
	PathSLsFile  string            `yaml:"path_sls_file" doc:"The service level of each path, for engines such as lash and dfsssp."`
	LaneMapsFile string            `yaml:"sl2vl_file" doc:"A dump of the ports' SL-to-VL tables, in place of qos_sl2vl."`
	PolicyFile   string            `yaml:"policy_file" doc:"OpenSM's QoS policy, which gives flows their service level, MTU and rate."`
	OpenSMFile   string            `yaml:"opensm_file" doc:"An opensm.conf, for lanes, arbitration, lifetimes, LMC, congestion control and adaptive routing."`
	OpenSM       map[string]string `yaml:"opensm" doc:"Keys of opensm.conf, over those of the file. A semicolon separates the lines of a key that is repeated."`

	Buffer units.Bytes `yaml:"buffer" doc:"What each port can receive on each lane. Default: enough for the longest link, from 64KiB to 128KiB." range:"128B..64MiB"`
	LIDs   int         `yaml:"lids" doc:"Successive queue pairs between two hosts take this many of a port's LIDs in turn. Default: all." range:"1..128"`
}
