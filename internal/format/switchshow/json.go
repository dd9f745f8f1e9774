package switchshow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// eosCounts matches a key that only EOS's counters have, and its list of fired watchdogs while that is empty.
var eosCounts = regexp.MustCompile(`"(inOctets|inDiscards|fcsErrors|rxFrames|rxPause|intfQueueCounters|droppedPackets|` +
	`stuckCount|uncorrectedCodewords|lineProtocolStatus)"|(?m:^)\s*\{\s*"interfaces": *\{\s*\}\s*\}`)

// readJSON takes each vendor's, bare or in the envelope of its HTTP interface.
func (r *reader) readJSON() {
	var take func(into *switchstat.Switch, tree any) error
	switch {
	case r.mentions(`"eth_inbytes"`, `"TABLE_pfc_interface"`, `"TABLE_queuing_interface"`):
		take = func(into *switchstat.Switch, tree any) error { return walkNXOS(into, tree, switchstat.Place{}) }
	case r.mentions(`"physical-interface"`):
		take = func(into *switchstat.Switch, tree any) error { return elementOf("", tree).takeJunos(into) }
	case r.mentions(`"rx-pfc-stats"`, `"pfc-stats"`):
		take = r.takeNVUE
	case r.mentions(`"interface`, `"intfQueueCounters"`) && eosCounts.MatchString(r.Text):
		take = takeEOS
	default:
		return
	}
	r.err = jsonstream.Each(r.File, func(tree any) error {
		var document switchstat.Switch // since counts add up within one, and the next may repeat them
		err := take(&document, tree)
		r.counters.Merge(&document)
		return err
	})
}

// eachField goes through the fields of an object, or of those in a list, in order, until there is an error.
func eachField(tree any, take func(key string, value any) error) error {
	for _, object := range jsonstream.Objects(tree) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if err := take(key, object[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// eosPath is where in a document of EOS a value is.
type eosPath struct {
	switchstat.Place
	parent string
	prefix string // of the names of counts that are kept apart from those of unicast queues
}

var eosInterface = regexp.MustCompile(`^(Ethernet|Management|Port-Channel|Vlan|Loopback|Vxlan|Tunnel)\d[\d/.]*$`)

func takeEOS(into *switchstat.Switch, tree any) error {
	// A reply of eAPI has a document for each command, and they may repeat each other's counts.
	if results := jsonstream.Objects(jsonstream.Object(tree)["result"]); results != nil {
		for _, result := range results {
			var document switchstat.Switch
			if err := takeEOS(&document, result); err != nil {
				return err
			}
			into.Merge(&document)
		}
		return nil
	}
	top := jsonstream.Object(tree)
	if ports, isList := top["interfaces"].(map[string]any); isList && len(ports) == 0 && len(top) == 1 {
		into.ListsWatchdogs = true
	}
	return eosPath{}.walk(into, tree)
}

func (p eosPath) walk(into *switchstat.Switch, tree any) error {
	return eachField(tree, func(key string, value any) error {
		text := jsonstream.Text(value)
		switch {
		case text == "":
			into.ListsWatchdogs = into.ListsWatchdogs || key == "txQueues" && hasStuckCount(value)
			return p.below(key).walk(into, value)
		case p.parent == "queueCounters":
			return into.Set(switchstat.EOS, p.In(key), p.parent, text)
		case key == "value" && strings.HasSuffix(p.parent, "Codewords"): // of one of the port's PHYs
			return into.Add(switchstat.EOS, p.Place, p.parent, text)
		case p.Place != switchstat.Whole(p.Port): // of one drop precedence of a queue
			return into.Add(switchstat.EOS, p.Place, p.prefix+key, text)
		}
		return into.Set(switchstat.EOS, p.Place, p.prefix+key, text)
	})
}

func hasStuckCount(queues any) bool {
	for _, queue := range jsonstream.Object(queues) {
		if jsonstream.Object(queue)["stuckCount"] != nil {
			return true
		}
	}
	return false
}

// below is nowhere for a range of classes, such as TC0-5, and for what a bundle says of its members.
func (p eosPath) below(key string) eosPath {
	switch {
	case p.parent == "memberInterfaces" || p.parent == "sources":
		p.Place = switchstat.Place{}
	case eosInterface.MatchString(key):
		p.Place = switchstat.Whole(key)
	case p.parent == "trafficClasses" || p.parent == "txQueues":
		p.Place = p.In(strings.TrimPrefix(strings.TrimPrefix(key, "TC"), "UC"))
	case key == "mcastQueues" || key == "ingressVoqCounters":
		p.prefix = key + "."
	}
	p.parent = key
	return p
}

// nxosByPriority is a count of show interface priority-flow-control detail.
var nxosByPriority = regexp.MustCompile(`^([rt]x_ppp_cos_)(\d)$`)

// walkNXOS goes by the fields of each row, which say what it is of.
func walkNXOS(into *switchstat.Switch, tree any, at switchstat.Place) error {
	for _, row := range jsonstream.Objects(tree) {
		if err := takeNXOSRow(into, row, at); err != nil {
			return err
		}
	}
	return nil
}

func takeNXOSRow(into *switchstat.Switch, row map[string]any, at switchstat.Place) error {
	field := func(key string) string { return jsonstream.Text(row[key]) }
	if port := cmp.Or(field("interface"), field("if_name_str")); port != "" {
		at = switchstat.Whole(port)
	}
	if number := cmp.Or(field("eq-qosgrp"), field("cos")); number != "" {
		at = at.In(number)
	}
	if kind := field("eq-stat-type"); kind != "" {
		name := strings.TrimSpace(kind + " " + field("eq-stat-units"))
		return cmp.Or(into.Set(switchstat.NXOS, at, name, field("eq-uc-stat-value")),
			into.Add(switchstat.NXOS, at, name, cmp.Or(field("eq-oobfc-uc-stat-value"), "-")))
	}
	return eachField(row, func(key string, value any) error {
		text := jsonstream.Text(value)
		byPriority := nxosByPriority.FindStringSubmatch(key)
		switch {
		case text == "":
			return walkNXOS(into, value, at)
		case byPriority != nil:
			return into.Set(switchstat.NXOS, at.In(byPriority[2]), byPriority[1]+"*", text)
		case strings.HasSuffix(key, "_flowctrl") && text == "on":
			return into.Set(switchstat.NXOS, at, switchstat.LinkPauseIsOn, "1")
		}
		return into.Set(switchstat.NXOS, at, key, text)
	})
}
