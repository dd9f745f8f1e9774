package junos

import (
	"slices"
	"strings"
)

// node is one word of the configuration, with all that stands below it. A nil node is one that is absent, and
// every method that only reads allows that.
type node struct {
	word     string
	line     int
	rule     *rule // nil for a statement that was not understood, whose word is all of its text
	parent   *node
	children []*node
	values   []string
	inactive bool
	// sources are, in an expanded tree, the nodes of the file that this one stands for.
	sources []*node
	// crowded is, in the root, a node with more than mostBelow children or values.
	crowded *node
}

// mostBelow is more than the 16,386 units that an interface may have. Children and values are searched one by one, so
// the time goes with the square of their number.
const mostBelow = 20_000

// noteCrowding tells the root if a node has too much.
func (n *node) noteCrowding() (isCrowded bool) {
	if len(n.children)+len(n.values) <= mostBelow {
		return false
	}
	root := n
	for root.parent != nil {
		root = root.parent
	}
	root.crowded = n
	return true
}

// at follows a path.
func (n *node) at(path ...string) *node {
	for _, word := range path {
		if n == nil {
			return nil
		}
		n = n.child(word)
	}
	return n
}

// child searches from the end, since a statement mostly continues the one before it.
func (n *node) child(word string) *node {
	for _, child := range slices.Backward(n.children) {
		if child.word == word {
			return child
		}
	}
	return nil
}

// all lists the statements below a node that were understood.
func (n *node) all() (children []*node) {
	if n == nil {
		return nil
	}
	for _, child := range n.children {
		if child.rule != nil {
			children = append(children, child)
		}
	}
	return children
}

func (n *node) list() []string {
	if n == nil {
		return nil
	}
	return n.values
}

func (n *node) value() string {
	if len(n.list()) == 0 {
		return ""
	}
	return n.values[0]
}

func (n *node) add(word string, r *rule, line int) *node {
	child := n.child(word)
	if child == nil {
		child = &node{word: word, line: line, rule: r, parent: n}
		n.children = append(n.children, child)
		n.noteCrowding()
	}
	return child
}

func (n *node) remove() {
	if n.parent != nil {
		n.parent.children = slices.DeleteFunc(n.parent.children, func(child *node) bool { return child == n })
	}
}

// path is the words from the top to the node.
func (n *node) path() (words []string) {
	for ; n.parent != nil; n = n.parent {
		words = append(words, n.word)
	}
	slices.Reverse(words)
	return words
}

// walk visits the node and all below it.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

// joinWords writes words as the command line takes them.
func joinWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || len(word) > 1 && strings.ContainsAny(word, " \t\n\"\\;{}[]#") {
			quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(word) + `"`
		}
	}
	return strings.Join(quoted, " ")
}
