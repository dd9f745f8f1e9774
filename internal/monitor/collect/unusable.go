package collect

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/monitor/diagnose"
)

// textExtensions are those of files that should be text, so that any other content is damage.
var textExtensions = []string{".txt", ".json", ".log", ".out", ".prom"}

var (
	asksForCounters = regexp.MustCompile(`\bshow\b.*\bcounters\b|\bethtool +(-S|--statistics)\b[^|]*$|\bperfquery\b|` +
		`\bcat\b.*/ports/.*counters/|\bsh\w* +(int\w* .*(priority-flow-control|extensive|queue)|queuing +(int|pfc))|` +
		`\bnicctl +show +port +statistics\b`)
	// errorLog is the name of a file that is empty when all went well.
	errorLog     = regexp.MustCompile(`(?i)(^|[-_.])(stderr|err|errors?\.log|nohup)($|[-_.])`)
	counterWords = regexp.MustCompile(
		`(?i)counter|statistic|pfc|pause|crc|fcs|discard|octets|errors|pkts|packets|drops|\b[rt]x`)
	// countedLine is a row of a table, a name with a number, or a field of JSON or XML.
	countedLine = regexp.MustCompile(`(?m)[\s:=.]\d[\d,]*\s*$|^\s*\d+ +[a-zA-Z]|": *"?\d+"? *[,}]|>\d+<|: +\d+ +\d`)
	// failure is what a script saves in place of counters when its command does not work.
	failure = regexp.MustCompile(`(?i)command not found|cannot get (stats|driver)|no stats available|no such device|` +
		`permission denied|^ssh: |connection (refused|timed out)|ibwarn|iberror`)
)

// looksLikeCounters tells what a file of no known format was meant to be, so that notes beside the counters do no harm.
func looksLikeCounters(file textfile.File) bool {
	const fewestCounts = 2
	if strings.TrimSpace(file.Text) == "" {
		return !errorLog.MatchString(filepath.Base(file.Name))
	}
	if failure.MatchString(file.Text) {
		return true
	}
	counts := countedLine.FindAllString(file.Text, fewestCounts)
	return len(counts) == fewestCounts && counterWords.MatchString(file.Text)
}

// Unusable is the note as the diagnosis lists it, if IsUnusable is set.
func (n Note) Unusable() diagnose.Unusable {
	return diagnose.Unusable{Device: n.Device, File: n.File, Why: n.Text}
}
