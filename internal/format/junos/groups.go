package junos

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
)

// mostGroups bounds the time of expanding, since each statement is looked for in every group.
const mostGroups = 2000

// source is a node of the file that says something of a place in the configuration.
type source struct {
	*node
	group string // empty for the configuration itself
}

// expander makes the configuration that the switch acts on: with what groups and interface ranges add, and without
// what is inactive.
type expander struct {
	groups *node
	// undefined has the apply-groups statements that name a group which the file lacks.
	undefined []*node
}

func expand(root *node) (expanded *node, undefined []*node) {
	e := expander{groups: root.child("groups")}
	expanded = &node{rule: root.rule}
	e.fill(expanded, []source{{node: root}})
	return expanded, e.undefined
}

// asPath rewrites a pattern or a name for path.Match, whose star stops at a slash.
var asPath = strings.NewReplacer("/", "|", "[!", "[^")

// matches reports whether a name fits a pattern of the shell. A star matches a slash too.
func matches(pattern, name string) bool {
	isMatch, _ := path.Match(asPath.Replace(pattern), asPath.Replace(name))
	return isMatch
}

func groupPattern(word string) (pattern string, ok bool) {
	pattern, ok = strings.CutPrefix(word, "<")
	return strings.TrimSuffix(pattern, ">"), ok
}

// sourcesBelow has what some sources say of one word, in their order.
func sourcesBelow(sources []source, word string) (below []source) {
	for _, s := range sources {
		for _, child := range s.children {
			isMatch := child.word == word
			if s.group != "" && !isMatch {
				pattern, isPattern := groupPattern(child.word)
				isMatch = isPattern && matches(pattern, word)
			}
			if isMatch && !child.inactive {
				below = append(below, source{child, s.group})
			}
		}
	}
	return below
}

// withGroups puts the groups that are applied at a node before those that were applied above it.
func (e *expander) withGroups(at *node, sources []source) []source {
	own := sources[0]
	if own.group != "" {
		return sources
	}
	if except := own.child(exceptGroups); except != nil && !except.inactive {
		sources = slices.DeleteFunc(sources, func(s source) bool { return slices.Contains(except.values, s.group) })
	}
	applied := own.child(applyGroups)
	if applied == nil || applied.inactive {
		return sources
	}
	var added []source
	for _, name := range applied.values {
		group := e.groups.at(name)
		switch {
		case group == nil:
			if !slices.Contains([]string{"re0", "re1", "junos-defaults", "${node}"}, name) {
				e.undefined = append(e.undefined, applied)
			}
		case !group.inactive && !e.groups.inactive:
			found := []source{{group, name}}
			for _, word := range at.path() {
				found = sourcesBelow(found, word)
			}
			added = append(added, found...)
		}
	}
	firstOfGroups := slices.IndexFunc(sources, func(s source) bool { return s.group != "" })
	if firstOfGroups < 0 {
		firstOfGroups = len(sources)
	}
	return slices.Insert(sources, firstOfGroups, added...)
}

func (e *expander) fill(n *node, sources []source) {
	sources = e.withGroups(n, sources)
	for _, s := range sources {
		n.sources = append(n.sources, s.node)
		if n.values == nil {
			n.values = slices.Clip(s.values)
		} else if n.rule.shape == hasSet {
			n.values = append(n.values, s.values...)
		}
	}
	var ranges map[string][]source
	if n.rule == grammar.keywords["interfaces"] {
		ranges = rangeMembers(sources)
	}
	add := func(word string, r *rule, line int) {
		isOfGrammar := r == groupList || word == "groups" || word == "interface-range"
		if _, isPattern := groupPattern(word); isPattern || isOfGrammar || n.child(word) != nil {
			return
		}
		below := sourcesBelow(sources, word)
		own := 0
		if len(below) > 0 && below[0].group == "" {
			own = 1
		}
		if below = slices.Insert(below, own, ranges[word]...); len(below) > 0 {
			e.fill(n.add(word, r, line), below)
		}
	}
	for _, s := range sources {
		for _, child := range s.children {
			if !child.inactive {
				add(child.word, child.rule, child.line)
			}
		}
	}
	for _, name := range sortedNames(ranges) {
		add(name, n.rule.named, ranges[name][0].line)
	}
}

// rangeMembers has the interface ranges of each port. A member with a star stands for the ports that are listed.
func rangeMembers(interfaces []source) map[string][]source {
	ranges := map[string][]source{}
	for _, list := range sourcesBelow(interfaces, "interface-range") {
		for _, r := range list.all() {
			if r.inactive {
				continue
			}
			var names []string
			for _, member := range r.at("member").list() {
				names = append(names, namesOfMember(member, interfaces[0].all())...)
			}
			for _, first := range r.at("member-range").all() {
				names = append(names, namesBetween(first.word, first.at("to").value())...)
			}
			for _, name := range names {
				ranges[name] = append(ranges[name], source{r, list.group})
			}
		}
	}
	return ranges
}

var (
	numbersInBrackets = regexp.MustCompile(`\[([\d,\s-]+)\]`)
	lastNumber        = regexp.MustCompile(`^(.*\D)(\d{1,4})$`)
)

func namesOfMember(member string, listed []*node) (names []string) {
	if at := numbersInBrackets.FindStringSubmatchIndex(member); at != nil {
		for item := range strings.SplitSeq(member[at[2]:at[3]], ",") {
			first, last, isRange := strings.Cut(strings.TrimSpace(item), "-")
			if !isRange {
				last = first
			}
			for _, start := range namesBetween(member[:at[0]]+first, member[:at[0]]+last) {
				if len(names) <= limit.Ports {
					names = append(names, namesOfMember(start+member[at[1]:], listed)...)
				}
			}
		}
		return names
	}
	if !strings.Contains(member, "*") {
		return []string{member}
	}
	for _, port := range listed {
		if matches(member, port.word) {
			names = append(names, port.word)
		}
	}
	return names
}

// namesBetween counts up the last number of a name.
func namesBetween(first, last string) (names []string) {
	from := lastNumber.FindStringSubmatch(first)
	to := lastNumber.FindStringSubmatch(last)
	if from == nil || to == nil || from[1] != to[1] {
		return []string{first, last}
	}
	number, _ := strconv.Atoi(from[2])
	end, _ := strconv.Atoi(to[2])
	for ; number <= end && len(names) <= limit.Ports; number++ {
		names = append(names, from[1]+strconv.Itoa(number))
	}
	return names
}
