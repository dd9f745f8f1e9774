// Package ethtool reads the output of ethtool -S, and of ethtool -I --show-fec.
package ethtool

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
)

var (
	asked        = regexp.MustCompile(`\bethtool\s+(?:-S|--statistics)\s+["']?(\w[\w.-]*)`)
	zeroFilter   = regexp.MustCompile(`grep +-\w*v\w* +["']?[: ]*0\$?["']?( |$)|\$(2|NF) *(!=|>) *0`)
	anyStatistic = regexp.MustCompile(`^[^\s:].*: *\d+$`)
	// troubleStatistic is one that is told from other text without the title, which grep leaves out.
	troubleStatistic = regexp.MustCompile(
		`^[\w.]*([rt]x_[\w.]*(pause|pfc|xoff|fcs|crc)|(pause|pfc|xoff|fcs|crc)[\w.]*_[rt]x)[\w.]*: *\d+$`)
	// heading is what a loop over interfaces would echo.
	heading = regexp.MustCompile(
		`^\W*(?:(?i:interface|dev|nic)\W+)?((?:eth|en[ops]|ib[ops]?|bond|rdma|rail)\d[\w.]*)\W*$`)
)

// Interface is the one that a command asks about, or empty.
func Interface(command string) string {
	if all := asked.FindAllStringSubmatch(command, 2); len(all) == 1 {
		return all[0][1]
	}
	return ""
}

// HidesZeros reports whether a command filters out the statistics that are zero.
func HidesZeros(command string) bool { return zeroFilter.MatchString(command) }

// Read has the statistics that are of use, by interface, with the link's speed and state if plain ethtool shows them.
// Those under no heading are of the interface that is given.
func Read(file textfile.File, of string) (map[string]hoststat.Counts, error) {
	r := reader{File: file, of: of}
	if err := r.readFECJSON(); err != nil {
		return nil, err
	}
	for line := range strings.Lines(file.Text) {
		r.line++
		if err := r.readLine(strings.TrimSpace(line)); err != nil {
			return nil, err
		}
	}
	r.nameTheNameless()
	for name, counts := range r.host.NICs {
		counts.TranslateNIC()
		if len(counts) == 0 {
			delete(r.host.NICs, name)
		}
	}
	return r.host.NICs, nil
}

type reader struct {
	textfile.File
	host         hoststat.Host
	line         int
	of           string // the interface
	fecOf        string // that of the last title of FEC, which says nothing of the statistics after it
	isStatistics bool   // the lines follow the title of ethtool -S
	isSettings   bool   // they follow that of plain ethtool
}

func (r *reader) readLine(line string) error {
	name, text, hasColon := strings.Cut(line, ":")
	name = strings.TrimSpace(name)
	text = strings.TrimSpace(text)
	if hasColon && hoststat.IsNICStatistic(name) {
		return r.count(name, text)
	}
	headed := heading.FindStringSubmatch(line)
	settingsOf, isSettingsTitle := strings.CutPrefix(name, "Settings for ")
	switch {
	case headed != nil:
		r.of = headed[1]
	case isSettingsTitle && hasColon:
		r.of = settingsOf
		r.isStatistics = false
		r.isSettings = true
	case strings.HasPrefix(name, fecTitle) && hasColon:
		r.fecOf = strings.TrimPrefix(name, fecTitle)
		r.isStatistics = false
		r.isSettings = false
	case name == "NIC statistics":
		r.isStatistics = true
		r.isSettings = false
	case r.isSettings:
		r.readSetting(name, text)
	case r.isStatistics && anyStatistic.MatchString(line), hasColon && troubleStatistic.MatchString(line):
		r.host.NIC(r.of)[hoststat.UnknownNames] = 1
	}
	return nil
}

func (r *reader) count(name, text string) error {
	of := r.of
	if slices.Contains(hoststat.FECCounts, name) {
		of = cmp.Or(r.fecOf, of)
	}
	counts := r.host.NIC(of)
	earlier, twice := counts[name]
	if err := counts.Parse(name, text); err != nil {
		return r.Errorf(r.line, "%v", err)
	}
	if twice && earlier != counts[name] && !hoststat.IsAmbiguous(name) {
		return r.Errorf(r.line, "%s comes a second time; save each interface and each reading in a file of its own, "+
			"or keep the commands", name)
	}
	if r.isStatistics || hoststat.IsAmbiguous(name) && troubleStatistic.MatchString(name+": 0") {
		counts[hoststat.UnknownNames] = 1 // until the translation finds a name that only a known driver has
	}
	return nil
}

func (r *reader) readSetting(name, text string) {
	switch name {
	case "Speed":
		if mbps, err := strconv.ParseUint(strings.TrimSuffix(text, "Mb/s"), 10, 32); err == nil {
			r.host.NIC(r.of)[hoststat.RateMbps] = mbps
		}
	case "Link detected":
		r.host.NIC(r.of)[hoststat.LinkIsDown] = telemetry.OneIf(strings.HasPrefix(text, "no"))
	}
}
