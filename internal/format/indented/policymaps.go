package indented

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/units"
)

// policyKind is what a policy map decides.
type policyKind uint8

const (
	classifying policyKind = iota // the class of a packet that comes in
	queuing                       // scheduling and marking where it leaves
	pausing                       // which classes are lossless
	policyKinds
)

// kindsByWord has the types of map. Those that it lacks, such as control-plane, have no bearing on RDMA.
var kindsByWord = map[string]policyKind{
	"qos": classifying, "quality-of-service": classifying, "queuing": queuing, "network-qos": pausing,
}

var topicsOfKind = [policyKinds][]site.Topic{classifying: ofClass, queuing: ofQueue, pausing: ofPausing}

// mapName names a map. Each kind has names of its own.
type mapName struct {
	kind policyKind
	name string
}

// policyMaps is the class maps and policy maps of a switch, and the access lists that they may match.
type policyMaps struct {
	matchers    map[mapName]*matcher
	policies    map[mapName]*policy
	accessLists map[string]*accessList
}

// matcher is a class map.
type matcher struct {
	needsAll bool
	tests    []test
	// selected has a bit for each class or queue that it matches, in maps for queuing and pausing.
	selected uint64
}

// test is one match line. Without any of its parts, it is one that was not understood.
type test struct {
	dscps, coses uint64 // a bit for each
	accessList   string
	from         *site.Origin
}

type policy struct {
	classes []*policyClass
}

// policyClass is what a policy map does to one class. Each kind of policy uses some of the fields.
type policyClass struct {
	name string
	from *site.Origin

	class, dscp site.Value[int]

	queue   queueSettings
	profile site.Value[string] // of WRED

	pause    site.Value[pause]
	pauseCoS site.Value[site.Priorities]
	mtu      site.Value[int]

	unread *site.Origin // the first line that was not understood
}

// pause makes a class lossless. Its headroom is zero if the switch is to choose it.
type pause struct {
	on       bool
	headroom units.Bytes
	// threshold is what a port holds of the class when it pauses its peer.
	threshold units.Bytes
}

const defaultClass = "class-default"

func (p *policy) find(name string) *policyClass {
	for _, class := range p.classes {
		if class.name == name {
			return class
		}
	}
	return nil
}

// readKind takes "type qos" and the like. Without those words, a map classifies.
func readKind(c *command) (kind policyKind, isRelevant bool) {
	if !c.accept("type") {
		return classifying, true
	}
	kind, isRelevant = kindsByWord[c.next()]
	return kind, isRelevant
}

// skipBlock passes over the lines that are nested in this one.
func (c *command) skipBlock() error {
	c.section = nil
	c.skipping = true
	c.skipBelow = c.line.indent
	return nil
}

func enterClassMap(c *command) error {
	kind, isRelevant := readKind(c)
	if !isRelevant {
		return c.skipBlock()
	}
	// NX-OS alone needs all matches unless it is told otherwise.
	needsAll := c.accept("match-all") || !c.accept("match-any") && c.system == site.NXOS
	name, err := readName(c)
	if err != nil || c.negated {
		delete(c.matchers, mapName{kind, name})
		return err
	}
	m := entry(&c.matchers, mapName{kind, name})
	m.needsAll = needsAll
	unknown := func(c *command) { m.tests = append(m.tests, test{from: c.quote()}) }
	c.open(map[string]handler{"match": m.readMatch}, unknown)
	return nil
}

func (m *matcher) readMatch(c *command) (err error) {
	t := test{from: c.quote()}
	isOfFamily := c.accept("ip") || c.accept("ip-any")
	switch field := c.next(); {
	case field == "dscp":
		t.dscps, err = readSet(c, site.DSCPCount, site.DSCPNamed)
	case field == "cos" && !isOfFamily:
		t.coses, err = readSet(c, site.PriorityCount, nil)
	case field == "access-group":
		c.accept("name")
		t.accessList, err = readName(c)
	case field == "qos-group", field == "queue":
		selected, err := readSet(c, site.Classes, nil)
		m.selected |= selected
		m.tests = append(m.tests, t) // in a map that classifies, it is not understood
		return err
	default:
		return errNotUnderstood
	}
	if !c.negated {
		m.tests = append(m.tests, t)
		return err
	}
	for i := range m.tests {
		m.tests[i].dscps &^= t.dscps
		m.tests[i].coses &^= t.coses
	}
	m.tests = slices.DeleteFunc(m.tests, func(old test) bool {
		isEmptied := old.dscps|old.coses == 0 && old.accessList == t.accessList
		return isEmptied && strings.Contains(old.from.Key, strings.Join(c.line.words[1:3], " "))
	})
	return err
}

// readSet takes the remaining words, such as "24-31,48 ef", as a bit for each number below a count.
func readSet(c *command, count int, named func(string) (int, bool)) (set uint64, err error) {
	for item := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.args, " "), ",", " ")) {
		s, ok := parseSpan(item)
		if !ok && named != nil {
			s.first, ok = named(item)
			s.last = s.first
		}
		if !ok || s.last >= count {
			return 0, fmt.Errorf("%q is not a number from 0 to %d, or a range of them", problem.Clip(item), count-1)
		}
		for number := s.first; number <= s.last; number++ {
			set |= 1 << number
		}
	}
	c.args = nil
	if set == 0 {
		return 0, errMissingNumber
	}
	return set, nil
}

func enterPolicyMap(c *command) error {
	kind, isRelevant := readKind(c)
	if !isRelevant {
		return c.skipBlock()
	}
	c.accept("match-first")
	name, err := readName(c)
	if err != nil || c.negated {
		delete(c.policies, mapName{kind, name})
		return err
	}
	editor := &policyEditor{policy: entry(&c.policies, mapName{kind, name}), class: &policyClass{}}
	c.open(editor.commands(kind), editor.passOver)
	return nil
}

// policyEditor carries out the lines of a policy map.
type policyEditor struct {
	*policy
	class *policyClass // that was entered last
}

func (e *policyEditor) commands(kind policyKind) map[string]handler {
	switch kind {
	case classifying:
		setClass := func(c *command) error { return store(c, &e.class.class, number(0, site.Classes-1)) }
		return map[string]handler{
			"class":             e.enterClass,
			"set qos-group":     setClass,
			"set traffic-class": setClass,
			"set dscp":          func(c *command) error { return store(c, &e.class.dscp, readDSCP) },
			"set cos":           e.setCoS,
			"police":            noteOnly,
		}
	case queuing:
		setShare := func(c *command) error { return store(c, &e.class.queue.percent, number(0, 100)) }
		return map[string]handler{
			"class":                       e.enterClass,
			"priority":                    func(c *command) error { return store(c, &e.class.queue.strict, always(true)) },
			"bandwidth percent":           setShare,
			"bandwidth remaining percent": setShare,
			"random-detect":               e.setRandomDetect,
			"shape":                       noteOnly,
		}
	default:
		return map[string]handler{
			"class":   e.enterClass,
			"pause":   e.setPause,
			"pfc-cos": func(c *command) error { return store(c, &e.class.pauseCoS, readPriorities) },
			"mtu":     func(c *command) error { return store(c, &e.class.mtu, readMTU) },
			"set cos": ignore,
			// It is the default, which a checkpoint prints.
			"congestion-control tail-drop": ignore,
			"multicast-optimize":           ignore, //nolint:misspell // NX-OS's word
		}
	}
}

func (e *policyEditor) passOver(c *command) {
	if e.class.unread == nil && !c.negated {
		e.class.unread = c.quote()
	}
}

func (e *policyEditor) enterClass(c *command) error {
	readKind(c)
	name, err := readName(c)
	if err != nil {
		return err
	}
	if c.negated {
		e.classes = slices.DeleteFunc(e.classes, func(class *policyClass) bool { return class.name == name })
		return nil
	}
	c.block.within = "class " + name
	if e.class = e.find(name); e.class != nil {
		return nil
	}
	// Classes are searched one by one, and a switch takes a few hundred.
	const mostClasses = 4096
	if len(e.classes) == mostClasses {
		return fmt.Errorf("a policy map may have at most %d classes", mostClasses)
	}
	e.class = &policyClass{name: name, from: c.quote()}
	next := defaultClass
	if c.accept("insert-before") {
		next = c.next()
	}
	at := slices.Index(e.classes, e.find(next))
	if at < 0 {
		at = len(e.classes)
	}
	e.classes = slices.Insert(e.classes, at, e.class)
	return nil
}

// setCoS only remarks, but for EOS, where a class may follow from it.
func (e *policyEditor) setCoS(c *command) error {
	if c.system == site.EOS {
		return errNotUnderstood
	}
	return nil
}

func (e *policyEditor) setRandomDetect(c *command) error {
	q := &e.class.queue
	switch {
	case c.system == site.OS10:
		return store(c, &e.class.profile, readName)
	case c.accept("non-ecn"): // RDMA packets are capable of ECN
		return nil
	case c.negated:
		q.marking = site.Value[ramp]{}
		q.drops = site.Value[ramp]{}
		return nil
	}
	marks := slices.Contains(c.args, "ecn")
	c.args = slices.DeleteFunc(slices.Clone(c.args), func(word string) bool { return word == "ecn" })
	thresholds, err := readRamp(c)
	if err != nil {
		return err
	}
	q.marking = site.Is(thresholds, c.origin())
	q.drops = site.Is(ramp{}, c.origin())
	if !marks {
		q.drops = site.Is(thresholds, guessed(c.origin(), "random-detect without ecn drops from a lossless queue too"))
		q.marking.V = ramp{}
	}
	return nil
}

// setPause takes "pause", "pause no-drop" and "pause [buffer-size B pause-threshold P ...] pfc-cos 3".
func (e *policyEditor) setPause(c *command) error {
	if c.negated {
		e.class.pause = site.Is(pause{}, c.origin())
		e.class.pauseCoS = site.Value[site.Priorities]{}
		return nil
	}
	sizes := map[string]int{}
	var err error
	for err == nil && len(c.args) > 0 {
		switch word := c.next(); word {
		case "no-drop":
		case "buffer-size", "pause-threshold", "resume-threshold":
			sizes[word], err = number(0, mostBytes)(c)
		case "pfc-cos":
			err = store(c, &e.class.pauseCoS, readPriorities)
		default:
			err = errNotUnderstood
		}
	}
	unit := units.Byte
	if c.system == site.OS10 {
		unit = units.KiB
	}
	headroom := unit * units.Bytes(max(0, sizes["buffer-size"]-sizes["pause-threshold"]))
	threshold := unit * units.Bytes(sizes["pause-threshold"])
	e.class.pause = site.Is(pause{on: true, headroom: headroom, threshold: threshold}, c.origin())
	return err
}

// mostBytes is more than any switch's buffer has for one class.
const mostBytes = 1 << 30

func readPriorities(c *command) (site.Priorities, error) {
	if slices.Contains(c.args, "receive") {
		return 0, errNotUnderstood
	}
	set, err := readSet(c, site.PriorityCount, nil)
	return site.Priorities(set), err
}

func readDSCP(c *command) (int, error) {
	word := c.next()
	dscp, ok := parseDSCP(word)
	if !ok {
		return 0, errNotUnderstood
	}
	return dscp, nil
}

func parseDSCP(word string) (dscp int, ok bool) {
	if dscp, err := strconv.Atoi(word); err == nil {
		return dscp, dscp >= 0 && dscp < site.DSCPCount
	}
	return site.DSCPNamed(word)
}

// attachPolicy takes "service-policy type qos input NAME", with those words in any system's order.
func attachPolicy(c *command) error {
	words := c.args
	isOutput := slices.Contains(words, "output")
	isInput := slices.Contains(words, "input")
	c.args = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "input" || word == "output" })
	kind, isRelevant := readKind(c)
	switch {
	case !isRelevant, len(c.args) > 0 && isBuiltIn(c.args[0]) && kind == queuing && isInput:
		return nil
	case kind == classifying && isOutput, kind == queuing && isInput:
		return errNotUnderstood
	}
	return sets(func(s *settings) *site.Value[string] { return &s.policies[kind] }, readName)(c)
}

// isBuiltIn reports whether a policy is one of NX-OS's own that neither classify, pause nor mark.
func isBuiltIn(name string) bool {
	return slices.Contains([]string{
		"default-nq-policy", "default-8q-nq-policy", "default-out-policy", "default-8q-out-policy", "default-in-policy",
	}, name)
}
