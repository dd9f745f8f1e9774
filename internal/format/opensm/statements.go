package opensm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/problem"
	"github.com/sluice/sluice/internal/textfile"
)

// A statement is a keyword of a policy and all that follows it, up to the next keyword.
type statement struct {
	keyword string // a field's ends with a colon, and a protocol's criterion follows a comma
	value   string // without spaces, unless they were quoted
	written string // with them
	line    int
}

var (
	sections = []string{"port-groups", "qos-levels", "qos-match-rules", "qos-ulps", "qos-setup"}
	fields   = map[string][]string{
		"port-group":     {"name:", "use:", "port-guid:", "port-name:", "partition:", "pkey:", "node-type:"},
		"qos-level":      {"name:", "use:", "sl:", "mtu-limit:", "rate-limit:", "packet-life:", "path-bits:", "pkey:"},
		"qos-match-rule": {"use:", "source:", "destination:", "qos-class:", "service-id:", "pkey:", "qos-level-name:"},
	}
)

// OpenSM finds keywords wherever they stand, even inside a name.
var token = regexp.MustCompile(`#.*|"[^"\n]*"|use[ \t]*:.*|(?s:qos-setup.*?end-qos-setup)|` +
	`(?:name|port-guid|port-name|partition|pkey|node-type|sl|mtu-limit|rate-limit|packet-life|path-bits|source|destination|` +
	`qos-class|service-id|qos-level-name|(?i:default|sdp|rds|iser|ipoib))[ \t]*:|` +
	`(?i:any|sdp|rds|iser|ipoib|srp)[ \t]*,[ \t]*(?:service-id|pkey|port-num|(?:source-target|source|target)-port-guid)|` +
	`(?:end-)?(?:port-groups?|qos-levels?|qos-match-rules?|qos-ulps)`)

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

func split(f textfile.File) ([]statement, error) {
	var (
		all            []statement
		value, written strings.Builder
		line           = 1
	)
	finish := func() {
		if last := len(all) - 1; last >= 0 {
			all[last].value, all[last].written = value.String(), strings.TrimSpace(written.String())
		}
		value.Reset()
		written.Reset()
	}
	// A value goes on to another line only as a list does, so anything else there is a keyword spelt wrongly.
	add := func(text, kept string) error {
		if kept == "" {
			return nil
		}
		continues := len(all) > 0 && (value.Len() == 0 || strings.HasSuffix(value.String(), ",") || kept[0] == ',' || !strings.HasSuffix(written.String(), "\n"))
		if !continues || !all[len(all)-1].takesValue() {
			word, _, _ := strings.Cut(strings.TrimSpace(strings.Split(f.Text, "\n")[line-1]), ":")
			return f.Errorf(line, "%s", problem.Unknown("keyword", word, keywords()))
		}
		if last := all[len(all)-1]; last.isText() && last.line != line && text[0] != '"' && strings.ContainsAny(text, "0123456789-") {
			return f.Errorf(line, "OpenSM cannot read digits or dashes in a list of names that goes on to another line; begin this one with %s", last.keyword)
		}
		value.WriteString(kept)
		written.WriteString(strings.TrimRight(text, "\n"))
		return nil
	}
	for rest := f.Text; rest != ""; {
		at := token.FindStringIndex(rest)
		if at == nil {
			at = []int{len(rest), len(rest)}
		}
		for text := range strings.Lines(rest[:at[0]]) {
			if err := add(text, withoutSpaces(text)); err != nil {
				return nil, err
			}
			if strings.HasSuffix(text, "\n") {
				written.WriteByte('\n')
				line++
			}
		}
		switch found := rest[at[0]:at[1]]; {
		case found == "" || found[0] == '#':
		case found[0] == '"':
			if err := add(found, found[1:len(found)-1]); err != nil {
				return nil, err
			}
		case strings.HasPrefix(found, "qos-setup"): // OpenSM reads this section and does nothing with it
			finish()
			all = append(all, statement{keyword: "qos-setup", line: line})
			line += strings.Count(found, "\n")
		default:
			finish()
			if strings.HasPrefix(found, "use") {
				found = "use:"
			}
			all = append(all, statement{keyword: strings.ToLower(withoutSpaces(found)), line: line})
		}
		rest = rest[at[1]:]
	}
	finish()
	return all, numbersAfterNames(f, all)
}

// numbersAfterNames refuses what OpenSM does: to it, all that follows a name on its line is text.
func numbersAfterNames(f textfile.File, all []statement) error {
	var named statement
	for _, s := range all {
		if s.isText() {
			named = s
		} else if s.line == named.line && s.takesValue() && s.keyword != "node-type:" {
			return f.Errorf(s.line, "OpenSM cannot read %s on the same line after %s; begin a new line", s.name(), named.name())
		}
	}
	return nil
}

func (s statement) isText() bool {
	return slices.Contains([]string{"name:", "port-name:", "partition:", "source:", "destination:", "qos-level-name:"}, s.keyword)
}

func (s statement) takesValue() bool {
	return s.keyword != "use:" && strings.ContainsAny(s.keyword, ":,")
}

func (s statement) name() string { return strings.TrimSuffix(s.keyword, ":") }

func keywords() (all []string) {
	for _, section := range sections {
		all = append(all, section, "end-"+section)
		block := strings.TrimSuffix(section, "s")
		if names, ok := fields[block]; ok {
			all = append(all, block, "end-"+block)
			for _, name := range names {
				all = append(all, strings.TrimSuffix(name, ":"))
			}
		}
	}
	return append(all, "default", "sdp", "rds", "iser", "ipoib", "any, service-id", "any, pkey", "any, target-port-guid", "srp, target-port-guid")
}
