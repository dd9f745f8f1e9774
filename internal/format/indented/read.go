// Package indented reads and amends the QoS settings of the switches whose configuration is a list of commands in
// indented modes: Arista EOS, Cisco NX-OS and Dell OS10. One parser and one evaluator of policy maps serve all three,
// and a dialect has the tables of each.
package indented

import (
	"fmt"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/textfile"
)

// dialect is what differs between systems.
type dialect struct {
	system site.System
	// heading is a comment that shows the system.
	heading string
	// indent is how far the system indents a mode.
	indent int
	// The commands that hold in any mode, and those of an interface or a profile.
	global, port commandTable
	// How the names of ports and of their bundles begin.
	ethernet, portChannel interfaceKind
	listingEnd            listingEnd
	// resolve fills in all of a port's QoS, and its MTU.
	resolve func(*resolver, *site.Port, *merged)
}

// listingEnd is what shows that the listing of a configuration was not cut off.
type listingEnd uint8

const (
	endsUnmarked   listingEnd = iota
	endsWithLine              // the line "end"
	endsAfterPorts            // the management port or the terminal's lines, which follow all that bears on RDMA
)

var dialects = map[site.System]*dialect{site.EOS: &eos, site.NXOS: &nxos, site.OS10: &os10}

// Read returns the one switch that a file of a system describes.
func Read(file textfile.File, system site.System) (site.Part, error) {
	c, err := parse(file, system)
	if err != nil {
		return site.Part{}, err
	}
	if err := c.checkUnread(); err != nil {
		return site.Part{}, err
	}
	device := newResolver(c).device()
	return site.Part{Devices: []*site.Device{device}, Notes: c.notes}, nil
}

// checkUnread bounds the time of listing the ports' lines that were not understood, each of which is looked for among
// those before it.
func (c *config) checkUnread() error {
	const most = 30 * limit.Ports
	count := 0
	for _, byName := range []map[string]*settings{c.ports, c.channels, c.profiles, c.interfaceProfiles} {
		for _, s := range byName {
			count += len(s.unread)
		}
	}
	if count > most {
		return c.file.Errorf(0, "its ports have more than the limit of %d lines that are not understood", most)
	}
	return nil
}

// config is what a file says, before any default is applied.
type config struct {
	*dialect
	file       textfile.File
	hostname   string
	promptHost string
	model      site.Value[string]
	// whole says that what is absent is at its default, as it need not be in a fragment.
	whole bool
	// isListing says that the switch printed the file, and so left out every default.
	isListing bool
	hasVXLAN  bool

	portNames                                    []string // in the file's order
	ports, channels, profiles, interfaceProfiles map[string]*settings
	// everyPort has the switch's defaults for its ports, and systemQoS the lines of that mode.
	everyPort, systemQoS settings
	pfcOff, dropping     site.Value[bool] // for all ports, whatever they say

	policyMaps
	maps      classMaps // of EOS
	queueWord string    // by which the file enters a unicast queue of EOS
	buffers   bufferProfiles
	watchdog  nxosWatchdog
	named     os10Maps

	unread []site.Unread // that hold for the whole switch
	// relevant has the numbers of the lines that bear on any of this.
	relevant []int

	notes []site.Note
	noted map[site.Note]bool
}

func (c *config) note(line int, format string, args ...any) {
	note := site.Note{File: c.file.Name, Line: line, Text: fmt.Sprintf(format, args...)}
	if !c.noted[note] {
		c.notes = append(c.notes, note)
		c.noted[note] = true
	}
}

// entry finds what has a name, and makes it if it is new.
func entry[K comparable, T any](byName *map[K]*T, name K) *T {
	if *byName == nil {
		*byName = map[K]*T{}
	}
	if (*byName)[name] == nil {
		(*byName)[name] = new(T)
	}
	return (*byName)[name]
}
