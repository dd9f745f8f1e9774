// Package nicctl reads the JSON of AMD's nicctl show port statistics, and of nicctl show lif, which names the cards'
// interfaces.
package nicctl

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// Read adds to a host, whose TieCards gives the ports to their interfaces. Any other file adds nothing.
func Read(file textfile.File, host *hoststat.Host) error {
	if !strings.Contains(file.Text, `"nic"`) || !strings.Contains(file.Text, `"spec"`) {
		return nil
	}
	return jsonstream.Each(file, func(tree any) error {
		for _, card := range jsonstream.Objects(jsonstream.Object(tree)["nic"]) {
			if err := readCard(card, host); err != nil {
				return err
			}
		}
		return nil
	})
}

func readCard(card map[string]any, host *hoststat.Host) error {
	name := hoststat.CardPrefix + jsonstream.Text(card["id"])
	// The physical function comes before its virtual ones, which share its port.
	if functions := jsonstream.Objects(card["lif"]); functions != nil {
		if own := jsonstream.Text(jsonstream.Object(functions[0]["status"])["name"]); own != "" {
			host.NameCard(name, own)
		}
	}
	ports := jsonstream.Objects(card["port"])
	for i, port := range ports {
		if port["statistics"] == nil {
			continue
		}
		counts, err := countsOf(port)
		switch {
		case err != nil:
			return err
		case len(counts) == 0:
		case len(ports) == 1:
			host.Merge(&hoststat.Host{NICs: map[string]hoststat.Counts{name: counts}})
		default:
			host.Merge(&hoststat.Host{NICs: map[string]hoststat.Counts{fmt.Sprint(name, "/", i+1): counts}})
		}
	}
	return nil
}

func countsOf(port map[string]any) (hoststat.Counts, error) {
	counts := hoststat.Counts{}
	for _, group := range []string{"statistics", "status"} {
		for name, value := range jsonstream.Object(port[group]) {
			if !hoststat.IsNICStatistic(name) {
				continue
			}
			if err := counts.Parse(name, jsonstream.Text(value)); err != nil {
				return nil, err
			}
		}
	}
	counts.TranslateNIC()
	return counts, nil
}
