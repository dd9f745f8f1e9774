package hoststat

import (
	"maps"
	"regexp"
	"strings"
)

// CardPrefix and an id is the name among a host's NICs of a port that a maker's tool knows only by its card.
const CardPrefix = "card-"

// NameCard says which interface is that of the port that goes by a card's name.
func (h *Host) NameCard(card, name string) {
	if h.cards == nil {
		h.cards = map[string]string{}
	}
	h.cards[card] = name
}

// TieCards moves the counts of each card to its interface. If nothing names that, it is known only of a single card.
// Call it once all the host's readings have been merged.
func (h *Host) TieCards() {
	var cards, interfaces []string
	for name, counts := range h.NICs {
		if strings.HasPrefix(name, CardPrefix) {
			cards = append(cards, name)
		} else if counts.family() == amd && !virtualFunction.MatchString(name) {
			interfaces = append(interfaces, name)
		}
	}
	for _, card := range cards {
		name, isKnown := h.cards[card]
		if !isKnown && len(cards) == 1 && len(interfaces) <= 1 {
			name = strings.Join(interfaces, "")
		} else if !isKnown {
			continue
		}
		counts := h.NICs[card]
		delete(h.NICs, card)
		maps.Copy(counts, h.NICs[name])
		h.NICs[name] = counts
	}
}

var virtualFunction = regexp.MustCompile(`^(.+)v\d+$`)

// DropRepeatedPorts takes out the statistics of AMD's virtual functions, which repeat those of their card's port.
func (h *Host) DropRepeatedPorts() {
	for name, counts := range h.NICs {
		match := virtualFunction.FindStringSubmatch(name)
		if match != nil && counts.family() == amd && h.NICs[match[1]].family() == amd {
			delete(h.NICs, name)
		}
	}
}
