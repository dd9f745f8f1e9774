package switchshow

import (
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// rocePriority is the one that nv set qos roce makes lossless, and that its counters are of.
const rocePriority = "3"

var (
	swp = regexp.MustCompile(`(?:^|[^A-Za-z0-9])(swp\d+(?:s\d+)?)(?:$|[^A-Za-z0-9])`)
	// swpHeading is what a loop over ports would echo, or a title of ethtool's.
	swpHeading = regexp.MustCompile(
		`^\W*(?:(?i:interface|port|FEC parameters for|Settings for)\W+)?(swp\d+(?:s\d+)?)\W*$`)
	ofPriority = regexp.MustCompile(`^(HwIf(?:In|Out)(?:Pfc|Q))(\d+)(\D\w*)$`)
	nvueGroup  = regexp.MustCompile(`^[rt]x-[a-z-]*stats$`)
	// nvueSize is a count with a unit, which NVUE also gives some counts of packets.
	nvueSize = regexp.MustCompile(`(\d+(?:\.\d+)?) (Bytes|KB|MB|GB|TB|PB)\b`)
)

var errNoPort = errors.New("has the counters of a port, and does not say which; " +
	"keep the command, or put a name such as swp1 in the file's")

// cumulusText is how far the lines of ethtool and nv show have been read.
type cumulusText struct {
	*reader
	port     switchstat.Place
	group    string   // of nv show interface qos roce counters
	headings []string // of a table of nv show interface counters qos
}

// namedPort is that of the command, or else of the file's name.
func (r *reader) namedPort() switchstat.Place {
	for _, text := range []string{r.command, filepath.Base(r.Name)} {
		if all := swp.FindAllStringSubmatch(text, 2); len(all) == 1 {
			return switchstat.Whole(all[0][1])
		}
	}
	return switchstat.Place{}
}

func (r *reader) readCumulus() {
	if !r.mentions("HwIf", "rx-pfc-stats", "rx-pause-frames", "parameters for swp", "Settings for swp") ||
		r.mentions(`"rx-pfc-stats"`, `"pfc-stats"`) {
		return
	}
	c := cumulusText{reader: r, port: r.namedPort()}
	for line := range r.lines {
		c.readLine(withoutUnits(line))
	}
}

// withoutUnits turns sizes into bytes. They have two decimals, so those in TB are too coarse to show a minute's
// traffic, and are left out.
func withoutUnits(text string) string {
	return nvueSize.ReplaceAllStringFunc(text, func(size string) string {
		digits, unit, _ := strings.Cut(size, " ")
		power := slices.Index([]string{"Bytes", "KB", "MB", "GB"}, unit)
		value, err := strconv.ParseFloat(digits, 64)
		if power < 0 || err != nil {
			return "n/a"
		}
		return strconv.FormatFloat(value*math.Pow(1024, float64(power)), 'f', 0, 64)
	})
}

func (c *cumulusText) readLine(line string) {
	cells := strings.Fields(line)
	name, text, isStatistic := strings.Cut(line, ":")
	text = strings.TrimSpace(text)
	heading := swpHeading.FindStringSubmatch(line)
	switch {
	case heading != nil:
		*c = cumulusText{reader: c.reader, port: switchstat.Whole(heading[1])}
	case isStatistic && (strings.HasPrefix(name, "HwIf") || slices.Contains(hoststat.FECCounts, name)):
		at := c.port
		if parts := ofPriority.FindStringSubmatch(name); parts != nil {
			at = at.In(parts[2])
			name = parts[1] + "*" + parts[3]
		}
		c.take(at, name, text)
	case name == "Speed":
		c.set(switchstat.Cumulus, c.port, switchstat.Speed, text)
	case name == "Link detected" && text == "yes":
		c.set(switchstat.Cumulus, c.port, switchstat.OperState, "up")
	case name == "Link detected":
		c.set(switchstat.Cumulus, c.port, switchstat.OperState, "down")
	case isRule(line):
	case nvueGroup.MatchString(line):
		c.group = line
	case cells[0] == "switch-priority" || cells[0] == "traffic-class":
		c.headings = cells[1:]
		c.group = ""
	case c.headings != nil && line[0] >= '0' && line[0] <= '9':
		c.needPort()
		c.setRow(switchstat.Cumulus, c.port.In(cells[0]), c.headings, cells[1:])
	case c.group != "" && len(cells) > 1:
		c.take(c.port.In(rocePriority), c.group+" "+cells[0], cells[1])
	default:
		c.headings = nil
	}
}

func (c *cumulusText) needPort() {
	if c.port.Port == "" {
		c.check(errNoPort)
	}
}

// take refuses a count that comes again with another value, as in a loop over ports that does not name them.
func (c *cumulusText) take(at switchstat.Place, name, text string) {
	c.needPort()
	earlier, twice := c.counters.Counts(at)[name]
	c.set(switchstat.Cumulus, at, name, text)
	if twice && earlier != c.counters.Counts(at)[name] {
		c.fail("%s comes a second time; save each port in a file of its own, or echo its name first", name)
	}
}

// takeNVUE takes nv show with -o json, whose keys are the words of its text.
func (r *reader) takeNVUE(into *switchstat.Switch, tree any) error {
	port := r.namedPort()
	if port.Port == "" {
		return errNoPort
	}
	var walk func(tree any, parent string) error
	walk = func(tree any, parent string) error {
		return eachField(tree, func(key string, value any) error {
			text := withoutUnits(jsonstream.Text(value))
			switch {
			case key == "ingress-buffer-stats": // by priority group, whose numbers are not those of priorities
				return nil
			case text == "":
				return walk(value, key)
			case nvueGroup.MatchString(parent):
				return into.Set(switchstat.Cumulus, port.In(rocePriority), parent+" "+key, text)
			}
			return into.Set(switchstat.Cumulus, port.In(parent), key, text)
		})
	}
	return walk(tree, "")
}
