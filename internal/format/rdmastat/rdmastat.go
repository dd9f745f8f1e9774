// Package rdmastat reads the counters of RDMA ports as rdma statistic prints them, or grep does from sysfs, their
// interfaces from rdma link and ibdev2netdev, and their states and rates from ibstat and ibstatus.
package rdmastat

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/files/textfile"
)

var (
	portName = regexp.MustCompile(`^([\w.-]+)/(\d+)$`)
	// SysfsPath matches a file of a port, and has its device, its number and its own name.
	SysfsPath = regexp.MustCompile(`(?:^|/)([\w.-]+)/ports/(\d+)/(?:counters/|hw_counters/)?(\w[\w ]*)$`)
)

type reader struct {
	textfile.File
	host *hoststat.Host
	port *hoststat.PortID // that the words are about
}

// Read adds to a host. A port's state, and the translation of its names, wait for the host's Complete.
func Read(file textfile.File, host *hoststat.Host) error {
	r := reader{File: file, host: host}
	return r.read()
}

func (r *reader) read() error {
	if strings.HasPrefix(strings.TrimSpace(r.Text), "[") && strings.Contains(r.Text, `"ifname"`) {
		return r.readJSON()
	}
	status := statusReader{host: r.host}
	for line := range r.Lines() {
		if status.readLine(strings.Join(line.Words, " ")) {
			r.port = nil
			continue
		}
		if err := r.readLine(line); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readLine(line textfile.Line) error {
	words := line.Words
	switch {
	case len(words) >= 5 && words[1] == "port" && words[3] == "==>":
		r.port = &hoststat.PortID{Device: words[0], Number: words[2]}
		if len(words) > 5 {
			setState(r.host.Port(*r.port), hoststat.StateID, strings.Trim(words[5], "()"))
		}
		return r.take(line.Number, "netdev", words[4])
	case strings.Contains(words[0], "/ports/"):
		path, value, _ := strings.Cut(strings.Join(words, " "), ":")
		value, _, _ = strings.Cut(value, " ")
		if match := SysfsPath.FindStringSubmatch(path); match != nil && value != "" {
			r.port = &hoststat.PortID{Device: match[1], Number: match[2]}
			return r.take(line.Number, match[3], strings.TrimSuffix(value, ":"))
		}
	case len(words) >= 2 && words[0] == "link":
		r.port = nil
		// With cntn, the counters are those of some queue pairs.
		if match := portName.FindStringSubmatch(words[1]); match != nil && !slices.Contains(words, "cntn") {
			r.port = &hoststat.PortID{Device: match[1], Number: match[2]}
			words = words[2:]
		}
	}
	if r.port != nil && len(words) > 0 && hoststat.IsPortCounter(words[len(words)-1]) {
		return r.Errorf(line.Number, "%s has no value", words[len(words)-1])
	}
	for r.port != nil && len(words) >= 2 {
		length := nameLength(words)
		if err := r.take(line.Number, strings.Join(words[:length], " "), words[length]); err != nil {
			return err
		}
		words = words[length+1:]
	}
	return nil
}

// textFields are those of rdma link whose values are not numbers.
var textFields = []string{"netdev", "link_layer", "state", "physical_state", "subnet_prefix"}

// nameLength is how many of at least two words are the name of a field. Some of irdma's names have several.
func nameLength(words []string) int {
	isName := func(word string) bool { return hoststat.IsPortCounter(word) || slices.Contains(textFields, word) }
	for i := 1; i < len(words) && !isName(words[i-1]); i++ {
		if unicode.IsDigit(rune(words[i][0])) {
			return i
		}
	}
	return 1
}

func (r *reader) take(line int, name, text string) error {
	switch {
	case name == "netdev":
		r.host.Port(*r.port).Interface = text
	case name == "link_layer":
		r.host.Port(*r.port).LinkLayer = text
	case name == "sm_lid" && text != "0x0":
		r.host.Port(*r.port).LinkLayer = hoststat.InfiniBand
	case name == "state":
		setState(r.host.Port(*r.port), hoststat.StateID, text)
	case name == "phys_state" || name == "physical_state":
		setState(r.host.Port(*r.port), hoststat.PhysicalStateID, text)
	case name == "rate":
		r.host.Port(*r.port).Counts.SetRate(text)
	case !hoststat.IsPortCounter(name):
		if _, err := strconv.ParseUint(text, 10, 64); err == nil && hoststat.MayBeTransportCounter(name) {
			r.host.Port(*r.port).Counts[hoststat.UnknownNames] = 1
		}
	case text != "N/A":
		if err := r.host.Port(*r.port).Counts.Parse(name, text); err != nil {
			return r.Errorf(line, "%v", err)
		}
	}
	return nil
}

// states has the words of rdma link, ibdev2netdev and ibstat that matter. Sysfs has the numbers.
var states = map[string]uint64{
	"DOWN": hoststat.StateDown, "INIT": hoststat.StateDown, "ARMED": hoststat.StateDown,
	"INITIALIZING": hoststat.StateDown,
	"ACTIVE":       hoststat.StateActive, "UP": hoststat.StateActive, "DISABLED": hoststat.PhysicallyDisabled,
}

func setState(port *hoststat.Port, which, text string) {
	number, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		number = states[strings.ToUpper(text)]
	}
	if number != 0 {
		port.Counts[which] = number
	}
}

func (r *reader) readJSON() error {
	var links []map[string]json.RawMessage
	if err := json.NewDecoder(strings.NewReader(r.Text)).Decode(&links); err != nil {
		return r.Errorf(0, "not the JSON that rdma -j prints: %v", err)
	}
	text := func(raw json.RawMessage) string { return strings.Trim(string(raw), `"`) }
	for _, link := range links {
		if link["port"] == nil || link["cntn"] != nil {
			continue
		}
		r.port = &hoststat.PortID{Device: text(link["ifname"]), Number: text(link["port"])}
		for name, value := range link {
			if err := r.take(0, name, text(value)); err != nil {
				return err
			}
		}
	}
	return nil
}
