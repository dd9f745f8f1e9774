package junos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

// parser builds one tree of both forms, which a file may mix.
type parser struct {
	file textfile.File
	root *node
	// level is where the command line stands. Like each of open, it is nil in a part that is of no interest.
	level *node
	// open has the statements whose closing brace has not come.
	open       []opening
	promptHost string
	unread     []site.Unread
	// listsAll says that the file has the command that lists the whole configuration.
	listsAll bool
}

type opening struct {
	*node
	line int
}

func parse(file textfile.File) (*parser, error) {
	const perLine = 400 // the nodes of a statement, as written and as expanded
	if err := file.CheckLines(perLine); err != nil {
		return nil, err
	}
	p := &parser{file: file, root: &node{rule: grammar}}
	p.level = p.root
	s := scanner{text: cmp.Or(file.Session, file.Text), line: 1}
	for s.next() {
		switch {
		case s.end == '}' && len(p.open) == 0:
			return nil, file.Errorf(s.line, "a brace closes that was not opened, so the file is damaged")
		case len(p.open) == 0 && s.end != '{' && p.command(s.statement):
		case s.end == '\n' && len(p.open) == 0: // a banner, or what a command printed
		case len(s.words) > 0:
			p.declare(s.statement)
		}
		if crowded := p.root.crowded; crowded != nil {
			return nil, file.Errorf(s.statement.line, "%s has more than the limit of %d entries",
				problem.Clip(joinWords(crowded.path())), mostBelow)
		}
		if s.end == '}' {
			p.open = p.open[:len(p.open)-1]
		}
	}
	switch {
	case s.isCutOff:
		return nil, file.Errorf(s.statement.line, "a string or a comment has no end, so the file is cut off")
	case len(p.open) > 0:
		return nil, file.Errorf(p.open[0].line, "this brace is never closed, so the file is cut off")
	case len(p.root.at("groups").all()) > mostGroups:
		return nil, file.Errorf(p.root.at("groups").line, "has more than the limit of %d groups", mostGroups)
	case len(p.root.children) == 0 && p.unread == nil:
		return nil, file.Errorf(0, "has no host-name, interfaces or class-of-service of Junos; "+
			"give all of show configuration")
	}
	return p, nil
}

// command carries out a line of the command line, and reports whether it is one.
func (p *parser) command(s statement) bool {
	p.promptHost = cmp.Or(s.host, p.promptHost)
	if len(s.words) == 0 {
		return true
	}
	words := s.words[1:]
	switch verb := s.words[0]; verb {
	case "set":
		p.level.set(words, s.line)
	case "delete":
		p.level.delete(words)
	case "activate", "deactivate":
		if found, _ := p.level.find(words); found != nil {
			found.inactive = verb == "deactivate"
		}
	case "edit":
		p.level = p.level.set(words, s.line)
	case "top", "configure":
		p.level = p.root
	case "[": // such as [edit class-of-service]
		if len(words) > 1 && words[0] == "edit" {
			p.level = p.root.set(words[1:len(words)-1], s.line)
		}
	case "show":
		p.show(words, s.line)
	case "up", "exit":
		p.level = p.root // the banner that follows gives the level
	case "insert", "rename", "copy", "replace", "wildcard", "rollback":
		p.passOver(s)
	default:
		return s.host != ""
	}
	return true
}

// show moves to the part of the configuration that the following lines are of. Set form has whole paths.
func (p *parser) show(words []string, line int) {
	const keyword = "configuration"
	if len(words) == 0 || len(words[0]) < len("conf") || !strings.HasPrefix(keyword, words[0]) {
		return
	}
	path := words[1:]
	p.listsAll = p.listsAll || !slices.ContainsFunc(path, func(word string) bool {
		return !slices.Contains([]string{"|", "display", "set", "inheritance", "no-comments", "no-more"}, word)
	})
	if at := slices.Index(path, "|"); at >= 0 {
		path = path[:at]
	}
	if slices.Contains(words, "set") && !slices.Contains(words, "relative") {
		path = nil
	}
	p.level = p.root.set(path, line)
}

// passOver notes a command that changes the configuration in a way that is not followed.
func (p *parser) passOver(s statement) {
	isElsewhere := slices.ContainsFunc(s.words, func(word string) bool {
		return slices.Contains([]string{"protocols", "policy-options", "routing-options", "firewall", "system"}, word)
	})
	if !isElsewhere && p.level != nil {
		from := site.Origin{File: p.file.Name, Line: s.line, Key: problem.Clip(strings.Join(s.words, " "))}
		p.unread = append(p.unread, site.Unread{From: from, Topics: ofAll})
	}
}

// declare takes a statement of the curly form.
func (p *parser) declare(s statement) {
	words := s.words
	tag := ""
	for len(words) > 1 && slices.Contains([]string{"inactive:", "replace:", "protect:", "delete:"}, words[0]) {
		if tag != "inactive:" {
			tag = words[0]
		}
		words = words[1:]
	}
	within := p.within(words[0], s.line)
	if tag == "replace:" || tag == "delete:" {
		within.delete(words)
	}
	var declared *node
	if tag != "delete:" {
		declared = within.set(words, s.line)
	}
	if s.end == '{' {
		p.open = append(p.open, opening{declared, s.line})
	} else if declared = within.at(words[0]); declared != nil && declared.rule != nil && len(words) > 1 {
		declared = cmp.Or(declared.child(words[1]), declared) // the statement is its keyword and its name
	}
	if tag == "inactive:" {
		declared = cmp.Or(declared, within.at(strings.Join(words, " ")))
	}
	if tag == "inactive:" && declared != nil {
		declared.inactive = true
	}
}

// within is the node that a curly statement stands in. A fragment may be the inside of class-of-service.
func (p *parser) within(firstWord string, line int) *node {
	if len(p.open) > 0 {
		return p.open[len(p.open)-1].node
	}
	isOfCoS := grammar.keywords[classOfService].keywords[firstWord] != nil
	switch {
	case p.level == p.root && isOfCoS && grammar.keywords[firstWord] == nil:
		p.level = p.root.set([]string{classOfService}, line)
	case !isOfCoS && grammar.keywords[firstWord] != nil && firstWord != "interfaces":
		p.level = p.root
	}
	return p.level
}

// set adds a statement below a node. It returns the node of its last word, or nil if that is of no interest.
func (n *node) set(words []string, line int) *node {
	if n == nil {
		return nil
	}
	for len(words) > 0 {
		if n.rule.shape != hasStatements {
			if words = n.assign(words, line); len(words) == 0 {
				break
			}
			if n.rule.keywords == nil && n.parent.rule.keywords == nil {
				return nil // options of a statement such as a rewrite rule's
			}
			n = n.parent
		}
		if n.rule.isFlag() && n.rule.below(words[0]) == nil {
			n = n.parent
		}
		below := n.rule.below(words[0])
		if below == nil {
			if n.rule.isStrict {
				n.add(problem.Clip(strings.Join(words, " ")), nil, line)
			}
			return nil
		}
		n = n.add(words[0], below, line)
		words = words[1:]
	}
	return n
}

// assign takes a leaf's value or its list, and returns the words after that.
func (n *node) assign(words []string, line int) (rest []string) {
	values := words[:1]
	rest = words[1:]
	if words[0] == "[" {
		end := slices.Index(words, "]")
		if end < 0 {
			end = len(words)
		}
		values = words[1:end]
		rest = words[min(end+1, len(words)):]
	}
	if n.rule.shape == hasValue {
		n.values = nil
		n.line = line
	}
	for _, value := range values {
		if n.rule.shape != hasSet || !slices.Contains(n.values, value) {
			n.values = append(n.values, value)
		}
		if n.noteCrowding() {
			break
		}
	}
	return rest
}

// find follows words to a node. What is left are the values of a leaf.
func (n *node) find(words []string) (found *node, values []string) {
	for i, word := range words {
		switch {
		case n == nil:
			return nil, nil
		case n.rule == nil:
			return n, nil
		case n.rule.shape != hasStatements:
			return n, words[i:]
		}
		n = cmp.Or(n.child(word), n.child(strings.Join(words[i:], " ")))
	}
	return n, nil
}

func (n *node) delete(words []string) {
	found, values := n.find(words)
	if found == nil {
		return
	}
	if len(words) == 0 {
		found.children = nil
		return
	}
	if len(values) > 0 && found.rule.shape != hasValue {
		found.values = slices.DeleteFunc(found.values, func(value string) bool { return slices.Contains(values, value) })
		if len(found.values) > 0 {
			return
		}
	}
	found.remove()
}
