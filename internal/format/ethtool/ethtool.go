// Package ethtool reads the output of ethtool -S.
package ethtool

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/hoststat"
	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/textfile"
)

var (
	asked      = regexp.MustCompile(`\bethtool\s+(?:-S|--statistics)\s+["']?(\w[\w.-]*)`)
	zeroFilter = regexp.MustCompile(`grep +-\w*v\w* +["']?[: ]*0\$?["']?( |$)|\$(2|NF) *(!=|>) *0`)
	// heading is what a loop over interfaces would echo.
	heading = regexp.MustCompile(`^\W*(?:(?i:interface|dev|nic)\W+)?((?:eth|en[ops]|ib[ops]?|bond|rdma|rail)\d[\w.]*)\W*$`)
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

// Read has the statistics that are of use, by interface. Those under no heading are of the one that is given.
func Read(file textfile.File, of string) (map[string]hoststat.Counts, error) {
	var host hoststat.Host
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		name, text, hasColon := strings.Cut(line, ":")
		if name, text = strings.TrimSpace(name), strings.TrimSpace(text); !hasColon || !hoststat.IsNICStatistic(name) {
			if match := heading.FindStringSubmatch(line); match != nil {
				of = match[1]
			}
			continue
		}
		value, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, file.Errorf(number, "%s: %q is not a count", name, problem.Clip(text))
		}
		if earlier, twice := host.NIC(of)[name]; twice && earlier != value {
			return nil, file.Errorf(number, "%s comes a second time; save each interface and each reading in a file of its own, or keep the commands", name)
		}
		host.NIC(of)[name] = value
	}
	return host.NICs, nil
}
