package cabling

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

var (
	// airContent matches a topology of NVIDIA Air as it is exported, or the links of its content alone.
	airContent = regexp.MustCompile(`"content"\s*:\s*\{\s*(?:"\w+"\s*:\s*\w+\s*,\s*)*"(?:nodes|links)"\s*:|` +
		`"links"\s*:\s*\[\s*\[\s*\{[^{}]*"interface"\s*:`)
	switchImage = regexp.MustCompile(`(?i)cumulus|sonic`)
	hostImage   = regexp.MustCompile(`(?i)ubuntu|debian|centos|rocky|rhel|fedora|oob-mgmt-server|netq`)
)

func isAir(head textfile.File) bool {
	return strings.HasPrefix(strings.TrimSpace(head.Text), "{") &&
		(strings.Contains(head.Text, `"nodes"`) || strings.Contains(head.Text, `"links"`)) &&
		airContent.MatchString(head.Text)
}

type airTopology struct {
	Content *airTopology
	Nodes   map[string]struct{ OS string }
	Links   []json.RawMessage
}

func (p *listing) readAir() error {
	if err := jsonstream.CheckMemory(p.file); err != nil {
		return err
	}
	text := straightQuotes(p.file.Text)
	var topology airTopology
	if err := json.Unmarshal([]byte(text), &topology); err != nil {
		return p.airFault(text, err)
	}
	if topology.Content != nil {
		topology = *topology.Content
	}
	for _, name := range slices.Sorted(maps.Keys(topology.Nodes)) {
		if image := topology.Nodes[name].OS; switchImage.MatchString(image) {
			p.device(name).Kind = site.Switch
		} else if hostImage.MatchString(image) {
			p.device(name).Kind = site.Host
		}
	}
	line := 1
	for _, link := range topology.Links {
		before, _, _ := strings.Cut(text, string(link))
		line += strings.Count(before, "\n")
		text = text[len(before):]
		if err := p.readAirLink(link, line); err != nil {
			return err
		}
	}
	if len(p.Cables) == 0 {
		return p.file.Errorf(0, "this topology has no link between two nodes")
	}
	p.leaveOutManagement()
	return nil
}

// readAirLink passes over a port whose other end is a word, such as "unconnected" or "outbound".
func (p *listing) readAirLink(link json.RawMessage, line int) error {
	var ends []json.RawMessage
	if json.Unmarshal(link, &ends) != nil || len(ends) != 2 {
		return p.file.Errorf(line, "a link needs a list of two ends")
	}
	cable := site.Cable{From: p.origin(line, "links")}
	for side, text := range ends {
		if text[0] == '"' {
			return nil
		}
		var end struct{ Node, Interface string }
		if json.Unmarshal(text, &end) != nil {
			return p.file.Errorf(line, `an end of this link is not such as {"node": "leaf1", "interface": "swp1"}`)
		}
		cable.Device[side] = end.Node
		cable.Port[side] = end.Interface
	}
	return p.add(cable)
}

func (p *listing) airFault(text string, err error) error {
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return p.file.Errorf(lineAt(wrong.Offset), "%s: a topology of NVIDIA Air has no %s here", wrong.Field, wrong.Value)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return p.file.Errorf(lineAt(broken.Offset), "not valid JSON: %v", err)
	}
	return p.file.Errorf(0, "not valid JSON: %v", err)
}
