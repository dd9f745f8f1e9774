package openconfig

import (
	"cmp"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// Target is what one switch answered.
type Target struct {
	switchstat.Switch
	Name string // its host or address, or empty
	// At is the time of its newest value, or zero. A leaf that has not changed may keep a time that is days old.
	At telemetry.Instant
}

var (
	telltale = regexp.MustCompile(`\b(in-octets|in-fcs-errors|in-crc-errors|in-errors|in-mac-pause-frames|` +
		`fec-uncorrectable-blocks|transmit-pkts|dropped-pkts|ecn-marked-pkts|oper-status)\b`)
	// step is an element of a path, whose keys may have slashes.
	step     = regexp.MustCompile(`([^/\[\]]+)((?:\[[^\]]*\])*)`)
	stepKey  = regexp.MustCompile(`\[(?:name|interface-id)=([^\]]*)\]`)
	flatLine = regexp.MustCompile(`^(\S*interfaces/interface\[\S+): (\S+)$`)
)

// Read takes gnmic's formats json, event and flat, and a bare tree. Of two values of a leaf the later holds. Any other
// file has no targets.
func Read(file textfile.File) ([]*Target, error) {
	if !strings.Contains(file.Text, "interface") || !telltale.MatchString(file.Text) {
		return nil, nil
	}
	all := targets{}
	for line := range file.Lines() {
		if leaf := flatLine.FindStringSubmatch(strings.Join(line.Words, " ")); leaf != nil {
			if err := Add(&all.named("").Switch, parsePath(leaf[1]), leaf[2]); err != nil {
				return nil, file.Errorf(line.Number, "%v", err)
			}
		}
	}
	err := jsonstream.Each(file, func(tree any) (err error) {
		for _, message := range jsonstream.Objects(tree) {
			err = cmp.Or(err, all.take(message))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	found := slices.SortedFunc(maps.Values(all), func(a, b *Target) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(found, func(t *Target) bool { return t.IsEmpty() }), nil
}

type targets map[string]*Target

func (all targets) named(source string) *Target {
	if host, _, err := net.SplitHostPort(source); err == nil && !isLocal(host) {
		source = host
	}
	if all[source] == nil {
		all[source] = &Target{Name: source}
	}
	return all[source]
}

// isLocal is true of the near end of a tunnel, whose port is all that tells one switch from another.
func isLocal(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (all targets) take(message map[string]any) (err error) {
	tags := jsonstream.Object(message["tags"])
	target := all.named(cmp.Or(jsonstream.Text(message["source"]), jsonstream.Text(tags["source"])))
	const earliest = 1e18 // the year 2001, in nanoseconds
	if ns, err := strconv.ParseInt(jsonstream.Text(message["timestamp"]), 10, 64); err == nil && ns > earliest {
		target.At = max(target.At, telemetry.Instant(ns))
	}
	switch {
	case message["updates"] != nil:
		prefix := parsePath(jsonstream.Text(message["prefix"]))
		for _, update := range jsonstream.Objects(message["updates"]) {
			steps := slices.Concat(prefix, parsePath(jsonstream.Text(update["Path"])))
			for _, value := range jsonstream.Object(update["values"]) { // there is one, under the path without its keys
				err = cmp.Or(err, Add(&target.Switch, steps, value))
			}
		}
	case tags != nil:
		for text, value := range jsonstream.Object(message["values"]) {
			err = cmp.Or(err, Add(&target.Switch, withTags(parsePath(text), tags), value))
		}
	default:
		err = Add(&target.Switch, nil, message)
	}
	return err
}

// parsePath passes over an origin, such as openconfig:/.
func parsePath(text string) (steps []Element) {
	for _, match := range step.FindAllStringSubmatch(text, -1) {
		e := Element{Name: match[1]}
		if key := stepKey.FindStringSubmatch(match[2]); key != nil {
			e.Key = key[1]
		}
		if !strings.HasSuffix(e.Name, ":") {
			steps = append(steps, e)
		}
	}
	return steps
}

// withTags gives a path the keys that an event has apart from it, such as interface_name.
func withTags(steps []Element, tags map[string]any) []Element {
	for i := range steps {
		list := steps[i].Name[strings.LastIndexByte(steps[i].Name, ':')+1:]
		for _, name := range KeyNames {
			steps[i].Key = cmp.Or(steps[i].Key, jsonstream.Text(tags[list+"_"+name]))
		}
	}
	return steps
}
