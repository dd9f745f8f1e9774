package gather

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice/sluice/internal/format/ibdiag"
	"github.com/sluice/sluice/internal/format/opensm"
	"github.com/sluice/sluice/internal/ib"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/site"
	"github.com/sluice/sluice/internal/textfile"
)

// Subnet is what the files say of an InfiniBand fabric. Whatever they do not have is nil.
type Subnet struct {
	Fabric  *ib.Fabric
	Tables  ib.Tables
	SLs     ib.PathSLs
	Maps    ib.LaneMaps
	Options *opensm.Options
	Policy  *opensm.Policy

	// TableSource is where a switch's table begins, for tables that came from files.
	TableSource func(ib.NodeID) (file string, line int)
}

// content is a set of the things that a file may have. A terminal's log can have several.
type content uint8

const (
	topology content = 1 << iota
	tables
	pathSLs
	laneMaps
	options
	policy
)

// subnetFile waits to be read until the topology is known.
type subnetFile struct {
	textfile.File
	holds content
	form  ibdiag.Form
}

func (f *subnetFile) take(file textfile.File, holds content, detected bool) bool {
	if detected {
		f.File, f.holds = file, f.holds|holds
	}
	return f.holds != 0
}

func (f *subnetFile) takeDump(file textfile.File) bool {
	f.form = ibdiag.FormOf(file)
	f.take(file, topology, f.form != ibdiag.NoTopology)
	return f.take(file, tables, ibdiag.DetectTables(file)) || f.take(file, pathSLs, ibdiag.DetectPathSLs(file)) || f.take(file, laneMaps, ibdiag.DetectLaneMaps(file))
}

func (f *subnetFile) takeSettings(file textfile.File) bool {
	return f.take(file, policy, opensm.DetectPolicy(file)) || f.take(file, options, opensm.DetectConfig(file))
}

func joinSubnet(entries []*entry) (s *Subnet, err error) {
	s = &Subnet{}
	with := func(c content) []*entry { return those(entries, func(e *entry) bool { return e.subnet.holds&c != 0 }) }
	if s.Options, err = readOne(with(options), "opensm.conf", opensm.ReadConfig); err != nil {
		return nil, err
	}
	if s.Policy, err = readOne(with(policy), "QoS policy", opensm.ReadPolicy); err != nil {
		return nil, err
	}
	topologies := with(topology)
	if needy := with(tables | pathSLs | laneMaps); len(topologies) == 0 && len(needy) > 0 {
		return nil, problem.At(needy[0].path, 0, "means nothing without the cabling; give the output of ibnetdiscover too")
	} else if len(topologies) == 0 {
		return s, nil
	}
	slices.SortStableFunc(topologies, func(a, b *entry) int { return cmp.Compare(b.subnet.form, a.subnet.form) })
	if err := s.readTopologies(topologies); err != nil {
		return nil, err
	}
	if err := s.readTables(with(tables)); err != nil {
		return nil, err
	}
	if topologies[0].subnet.form != ibdiag.Nodes {
		s.Fabric.InferLMC(s.Tables)
	}
	s.SLs, err = readOne(with(pathSLs), "list of path SLs", func(file textfile.File) (ib.PathSLs, error) { return ibdiag.ReadPathSLs(file, s.Fabric) })
	if err != nil {
		return nil, err
	}
	return s, s.readMaps(with(laneMaps))
}

// readOne allows copies of a file, and no rival.
func readOne[T any](entries []*entry, what string, read func(textfile.File) (T, error)) (none T, err error) {
	for _, e := range entries {
		if e.subnet.Text != entries[0].subnet.Text {
			return none, problem.At(e.path, 0, "is a second %s, after %s; name one", what, entries[0].path)
		}
	}
	if len(entries) == 0 {
		return none, nil
	}
	return read(entries[0].subnet.File)
}

// readTopologies keeps the first, with which the others must agree.
func (s *Subnet) readTopologies(entries []*entry) error {
	for _, e := range entries {
		fabric, err := ibdiag.ReadTopology(e.subnet.File)
		if err != nil {
			return err
		}
		if s.Fabric == nil {
			s.Fabric = fabric
		} else if !reflect.DeepEqual(wiring(s.Fabric), wiring(fabric)) {
			return problem.At(e.path, 0, "has other cables or LIDs than %s; name one topology", s.Fabric.File)
		}
	}
	return nil
}

// socket is a port as every form of topology names it.
type socket struct {
	lid    ib.LID
	number ib.PortNumber
}

func wiring(f *ib.Fabric) map[[2]socket]int {
	socketOf := func(end ib.End) socket {
		return socket{cmp.Or(f.Nodes[end.Node].Ports[0].LID, f.Port(end).LID), end.Port}
	}
	cables := map[[2]socket]int{}
	for id := range ib.NodeID(len(f.Nodes)) {
		for end, port := range f.Links(id) {
			cables[[2]socket{socketOf(end), socketOf(port.Peer)}]++
		}
	}
	return cables
}

func (s *Subnet) readTables(entries []*entry) (err error) {
	if len(entries) == 0 {
		return nil
	}
	reader := ibdiag.NewTableReader(s.Fabric)
	for _, e := range entries {
		known := len(reader.Strangers)
		if err := reader.Read(e.subnet.File); err != nil {
			return err
		}
		if strangers := reader.Strangers[known:]; len(strangers) > 0 {
			e.part.Notes = append(e.part.Notes, site.Note{File: e.path, Text: fmt.Sprintf(
				"has tables of switches that are not in %s, which are passed over: %d, such as %v", s.Fabric.File, len(strangers), strangers[0])})
		}
	}
	s.Tables, err = reader.Tables()
	s.TableSource = reader.Source
	return err
}

func (s *Subnet) readMaps(entries []*entry) error {
	for i, e := range entries {
		maps, err := ibdiag.ReadLaneMaps(e.subnet.File, s.Fabric)
		if err != nil {
			return err
		}
		if i == 0 {
			s.Maps = maps
			continue
		}
		for turn, lanes := range maps {
			if earlier, seen := s.Maps[turn]; seen && earlier != lanes {
				return problem.At(e.path, 0, "has other SL-to-VL maps than an earlier file, such as %s; give those of one routing", entries[0].path)
			}
			s.Maps[turn] = lanes
		}
	}
	return nil
}
