package ethtool

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// fecTitle and an interface begins the output of ethtool --show-fec. Its counts are read as any statistic is.
const fecTitle = "FEC parameters for "

// readFECJSON takes what ethtool -j -I --show-fec prints.
func (r *reader) readFECJSON() error {
	if !strings.Contains(r.Text, `"`+hoststat.UncorrectableBlocks+`"`) {
		return nil
	}
	return jsonstream.Each(r.File, func(tree any) error {
		for _, link := range jsonstream.Objects(tree) {
			for _, name := range hoststat.FECCounts {
				total := jsonstream.Object(jsonstream.Object(link["statistics"])[name])["total"]
				if total == nil {
					continue
				}
				if err := r.host.NIC(jsonstream.Text(link["ifname"])).Parse(name, jsonstream.Text(total)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// nameTheNameless gives statistics whose interface nothing names to the one that the FEC's counts beside them are of.
func (r *reader) nameTheNameless() {
	nameless, has := r.host.NICs[""]
	if !has || len(r.host.NICs) != 2 {
		return
	}
	for name, counts := range r.host.NICs {
		if name != "" && !slices.ContainsFunc(slices.Collect(maps.Keys(counts)), isNotOfFEC) {
			maps.Copy(counts, nameless)
			delete(r.host.NICs, "")
		}
	}
}

func isNotOfFEC(name string) bool { return !slices.Contains(hoststat.FECCounts, name) }
