package countersdb

import (
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// Dump is a saved database, or a part of one.
type Dump struct {
	DB
	// Device and At are zero unless the dump says.
	Device string
	At     time.Time
	// Nameless says that it has the fields of a port, and nothing says which.
	Nameless bool
}

var (
	telltale = regexp.MustCompile(
		`"(SAI_\w+_STAT_|COUNTERS_\w+_MAP|PFC_WD_STATUS|PORT_TABLE|oper_status"|FLEX_COUNTER_TABLE|DEVICE_METADATA)`)
	// protoValue is how gnmi_get and gnmi_cli print a payload.
	protoValue = regexp.MustCompile(`json(?:_ietf)?_val: *("(?:[^"\\]|\\.)*")`)
	otherTable = regexp.MustCompile(`^[A-Z][A-Z0-9_]+($|[:|])`)
	protoTime  = regexp.MustCompile(`timestamp: *(\d{19})\b`)
	portInText = regexp.MustCompile(`(?:^|[^A-Za-z])(Ethernet\d+)(?:$|[^\d*])`)
)

// PortIn finds the name of a port in a command, or in the name of a file.
func PortIn(text string) string {
	if match := portInText.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// ReadDump takes JSON that is flat, nested or as redis-dump writes it, and gNMI's payloads, bare or as gnmic and
// gnmi_get print them. The port is that of fields which have no key. Any other file gives an empty dump.
func ReadDump(file textfile.File, port string) (*Dump, error) {
	d := &Dump{}
	if !telltale.MatchString(file.Text) {
		return d, nil
	}
	if payloads := protoValue.FindAllStringSubmatch(file.Text, -1); payloads != nil {
		return d, d.readProto(file, payloads, port)
	}
	err := jsonstream.Each(file, func(tree any) error {
		d.walk(tree, place{table: Counters, name: port})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Dump) readProto(file textfile.File, payloads [][]string, port string) error {
	if match := protoTime.FindStringSubmatch(file.Text); match != nil {
		d.takeTime(json.Number(match[1]), time.Nanosecond)
	}
	for _, payload := range payloads {
		text, err := strconv.Unquote(strings.ReplaceAll(payload[1], `\'`, "'"))
		if err == nil {
			err = d.readJSON(text, place{table: Counters, name: port})
		}
		if err != nil {
			before, _, _ := strings.Cut(file.Text, payload[0])
			return file.Errorf(1+strings.Count(before, "\n"), "the payload is not valid JSON: %v", err)
		}
	}
	return nil
}

// AddPayload takes the JSON that gNMI has at a path.
func (db *DB) AddPayload(path []string, payload []byte) error {
	d := Dump{DB: *db}
	at := place{table: Counters}
	for _, element := range path {
		at = at.below(element, false)
	}
	err := d.readJSON(string(payload), at)
	*db = d.DB
	return err
}

func (d *Dump) readJSON(text string, at place) error {
	tree, _, err := jsonstream.Decode(text)
	d.walk(tree, at)
	return err
}

// place is the key that the fields of an object belong to. That of a map is only a table.
type place struct{ table, name string }

var tables = slices.Concat(watermarkTables, []string{PortTable, PortState, FlexCounters, Metadata})

// elsewhere is the place of all that is of no use.
var elsewhere = place{}

// below is the place of what a key holds. If that is counters, the key may be an alias of any spelling.
func (p place) below(key string, holdsCounters bool) place {
	if slices.Contains(Maps, key) {
		return place{table: key}
	}
	for _, table := range tables {
		if name, isFlat := strings.CutPrefix(key, table); isFlat {
			return place{table, name}
		} else if key == table[:len(table)-1] {
			return place{table: table}
		}
	}
	switch first, rest, isPath := strings.Cut(key, "/"); {
	case objectName.MatchString(key),
		strings.HasPrefix(key, "oid:"),
		(p.table == FlexCounters || p.table == Metadata) && p.name == "":
		p.name = key
	case holdsCounters && mayBeAlias(key):
		p.name = key
	case isPath:
		return p.below(first, false).below(rest, holdsCounters)
	case strings.HasSuffix(key, "_DB"), strings.HasPrefix(key, "SAI_"):
	case otherTable.MatchString(key):
		return elsewhere
	}
	return p
}

// otherKey matches the keys that are paths, or of other tables. A name in capitals may be either a table's or a port's,
// but no table's has a digit.
var otherKey = regexp.MustCompile(`^(\w+:)?/|^([a-z_-]+:)?[A-Z_]{3,}[:|/]|\*|/(Queues|Pfcwd|PriorityGroups)$`)

func mayBeAlias(key string) bool {
	return strings.ContainsAny(key, "0123456789") && !otherKey.MatchString(key)
}

// gnmicPath matches the path of an update, after its origin or target.
var gnmicPath = regexp.MustCompile(`^(?:\w+:)?/?(.*)`)

func (d *Dump) walk(tree any, at place) {
	switch node := tree.(type) {
	case []any:
		for _, item := range node {
			d.walk(item, at)
		}
	case map[string]any:
		d.takeEnvelope(node)
		if path, ok := node["Path"].(string); ok {
			at = at.below(gnmicPath.FindStringSubmatch(path)[1], false)
		}
		fields := Hash{}
		for key, value := range node {
			switch value := value.(type) {
			case string:
				fields[key] = value
			case json.Number:
				fields[key] = value.String()
			case map[string]any:
				d.walk(value, at.below(key, hasCounterField(value)))
			default:
				d.walk(value, at.below(key, false))
			}
		}
		if node["value"] == nil {
			d.take(at, fields)
		}
	}
}

// takeEnvelope reads what redis-dump and gnmic put around the data.
func (d *Dump) takeEnvelope(node map[string]any) {
	if expires, ok := node["expireat"].(json.Number); ok && strings.HasPrefix(string(numberAt(node, "ttl")), "-") {
		d.takeTime(expires, time.Second) // of a key that never expires, it is the time of the dump
	}
	if node["updates"] == nil {
		return
	}
	d.takeTime(numberAt(node, "timestamp"), time.Nanosecond)
	source, _ := node["source"].(string)
	if host, _, err := net.SplitHostPort(source); err == nil {
		source = host
	}
	if source != "localhost" && net.ParseIP(source) == nil {
		d.Device = source
	}
}

func numberAt(node map[string]any, key string) json.Number {
	number, _ := node[key].(json.Number)
	return number
}

// takeTime keeps the earliest.
func (d *Dump) takeTime(count json.Number, unit time.Duration) {
	const earliest, latest = 1e18, 7e18 // the years 2001 and 2191
	value, _ := count.Float64()
	if ns := value * float64(unit); ns > earliest && ns < latest {
		if at := time.Unix(0, int64(ns)).Round(time.Microsecond).UTC(); d.At.IsZero() || at.Before(d.At) {
			d.At = at
		}
	}
}

func (d *Dump) take(at place, fields Hash) {
	switch {
	case len(fields) == 0 || at.table == elsewhere.table:
	case at.table == Counters && at.name != "" && fields["oper_status"] != "":
		// a payload that was saved without its path
		d.Add(PortTable+at.name, fields)
	case at.name != "" || slices.Contains(Maps, at.table):
		d.Add(at.table+at.name, fields)
	default:
		d.Nameless = d.Nameless ||
			slices.ContainsFunc(portFields, func(field string) bool { return fields[field] != "" })
	}
}

// LacksNames reports whether it has counters under OIDs, and no map that says whose they are.
func (db *DB) LacksNames() bool {
	for key := range db.hashes {
		if strings.HasPrefix(key, Counters+"oid:") {
			return db.hashes[PortNames] == nil && db.hashes[QueueNames] == nil
		}
	}
	return false
}
