package indented

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

// parser follows the modes of the command line. A running configuration shows them by indentation;
// typed commands do not.
type parser struct {
	*config
	// At most one of these is open, and neither at the top.
	section *section
	block   *block

	// skipBelow is the indentation of the last line at the top, if what is nested in it is of no interest.
	skipBelow int
	skipping  bool
	// bannerEnd is the text that ends the banner which began at the line bannerStart. It is empty outside one.
	bannerEnd   string
	bannerStart int
	// inOutput says that the lines up to the next prompt are what some other show command printed.
	inOutput bool
	// listing is the line at which show running-config began, if its end has not come.
	listing int
	// pastPorts says that the listing has come to what a switch prints after its last port.
	pastPorts bool
}

// section is an interface, a range of them, or a profile of their settings.
type section struct {
	title          string
	targets        []*settings
	indent         int
	indented, flat bool // how its lines have been so far

	queue       string // such as tx-queue 3, or empty outside one
	queueSpans  []span // none for multicast queues
	queueIndent int

	// carriesNoRDMA is set for a management port, and for the end of a tunnel, whose packets arrive by other ports.
	carriesNoRDMA bool
	// isAllQoS says that every line of it bears on QoS.
	isAllQoS bool
}

// otherModes end a section among commands that are not indented.
var otherModes = []string{
	"router", "vlan", "management", "mlag", "daemon", "class-map", "policy-map", "route-map", "monitor",
	"event-handler", "configure", "control-plane", "line",
}

// subModes stand inside an interface, and have commands such as shutdown and priority that are not the port's.
var subModes = []string{"hsrp", "vrrp", "vrrpv3", "vrrp-group", "evpn"}

func parse(file textfile.File, system site.System) (*config, error) {
	const perLine = 400 // for one that is not understood, and so is kept whole
	if err := file.CheckLines(perLine); err != nil {
		return nil, err
	}
	p := &parser{config: &config{
		dialect: dialects[system],
		file:    file,
		maps:    defaultMaps(),
		noted:   map[site.Note]bool{},
	}}
	for l := range lines(session(file)) {
		if err := p.readLine(l); err != nil {
			return nil, err
		}
	}
	p.whole = p.whole || p.hostname != ""
	switch {
	case p.bannerEnd != "":
		p.noteDamage(p.bannerStart, "the banner has no end, so the file is damaged", nil)
	case p.listing > 0:
		p.judgeOpenListing()
	}
	return p.config, nil
}

// judgeOpenListing decides whether a listing without an end line lacks anything that matters.
func (p *parser) judgeOpenListing() {
	switch {
	case p.listingEnd == endsWithLine && p.pastPorts && p.allRefusePFC():
		p.whole = false
		p.note(p.listing, "the listing has no end line, so it is read as a part; every port is in it, and has PFC off")
	case p.listingEnd == endsWithLine:
		const damage = "the listing has no end line, so it is damaged; make a new one, or if it is whole, add that line"
		p.noteDamage(p.listing, damage, ofClass) // EOS lists its maps after the interfaces
	case p.listingEnd == endsAfterPorts && !p.pastPorts:
		const damage = "the listing stops before interface mgmt0 and line vty, so it is damaged; " +
			"make a new one, or if it has every port, add the line: line vty"
		p.noteDamage(p.listing, damage, nil)
	default:
		p.whole = true
	}
}

// allRefusePFC reports whether each port turns PFC off in a line of its own, which no other line can overrule.
func (p *parser) allRefusePFC() bool {
	for _, port := range p.ports {
		if port.pfc.Or(true) {
			return false
		}
	}
	return len(p.ports) > 0
}

func (p *parser) noteDamage(line int, damage string, topics []site.Topic) {
	p.whole = false
	from := site.Origin{File: p.file.Name, Line: line, Key: damage}
	p.unread = append(p.unread, site.Unread{From: from, Topics: topics, IsDamage: true})
}

func (p *parser) readLine(l line) error {
	if p.bannerEnd != "" {
		if p.endsBanner(l) {
			p.bannerEnd = ""
		}
		return nil
	}
	if l.isComment() {
		p.readComment(l)
		return nil
	}
	if l.host != "" || l.startsWith("configure") {
		p.promptHost = cmp.Or(l.host, p.promptHost)
		p.skipping = false
		p.inOutput = false
	}
	if p.inOutput || p.skipping && l.indent > p.skipBelow {
		return nil
	}
	p.skipping = false
	c := newCommand(p, l)
	if p.block != nil && p.block.has(c) {
		return p.report(&c, p.block.run(&c))
	}
	p.block = nil
	if p.section != nil && p.section.endsAt(l) {
		p.section = nil
	}
	if handled, err := p.changeMode(l); handled {
		return err
	}
	return p.report(&c, p.run(&c))
}

// run carries out a command of the open section, unless more of its words are those of a global one.
func (p *parser) run(c *command) error {
	global := p.global.find(c.args)
	isOfSection := p.section != nil &&
		(global == nil || p.section.targets != nil && len(global.words) <= p.port.wordsMatched(c.args))
	switch {
	case isOfSection && p.section.indented && slices.Contains(subModes, c.args[0]):
		p.skipping = true
		p.skipBelow = c.line.indent
		return errNoSuchCommand
	case isOfSection:
		return p.section.run(c)
	case global != nil:
		return c.run(p.global, "", []*settings{&p.everyPort})
	}
	first := c.line.words[0]
	p.skipping = c.line.host == "" && keyword.MatchString(first) && !strings.HasPrefix(first, "conf")
	p.skipBelow = c.line.indent
	return errNoSuchCommand
}

func (p *parser) report(c *command, err error) error {
	switch {
	case errors.Is(err, errNotUnderstood), errors.Is(err, errNoSuchCommand):
		c.passOver(errors.Is(err, errNotUnderstood))
	case err != nil:
		return p.file.Errorf(c.line.number, "%s: %v", c.key(), err)
	default:
		p.keep(c.line)
	}
	return nil
}

func (p *parser) keep(l line) { p.relevant = append(p.relevant, l.number) }

var deviceComment = regexp.MustCompile(`^! device: (\S+) \(([^,]+),`)

func (p *parser) readComment(l line) {
	switch {
	case l.startsWith("!", "Command:"):
		p.readShow(l, l.words[2:])
	case l.startsWith("!Command:"):
		p.readShow(l, l.words[1:])
		p.keep(l)
	case l.startsWith("!", "device:"):
		if match := deviceComment.FindStringSubmatch(l.text()); match != nil {
			p.promptHost = match[1]
			p.model = site.Is(match[2], &site.Origin{File: p.file.Name, Line: l.number, Key: "! device"})
			p.keep(l)
		}
	}
}

// readShow notices a listing of the whole configuration, and the output of other commands.
func (p *parser) readShow(l line, words []string) {
	if len(words) < 2 {
		return
	}
	isRunning := abbreviates(words[1], "running-configuration", len("ru"))
	isStartup := abbreviates(words[1], "startup-config", len("start"))
	p.inOutput = l.host != "" && !isRunning && !isStartup && words[1] != "active"
	if !isRunning && !isStartup {
		return
	}
	rest := strings.Join(words[2:], "")
	if slices.Contains([]string{"", "all", "sanitized", "|no-more", "|nomore"}, rest) { //nolint:misspell // EOS's word
		p.listing = l.number
		p.pastPorts = false
		p.isListing = rest != "all"
	}
}

func (s *section) endsAt(l line) bool {
	switch {
	case l.indent > s.indent && s.flat && s.queue == "":
		return true // it belongs to the line before, which was therefore not ours
	case l.indent > s.indent:
		s.indented = s.indented || !s.flat
	case s.indented || slices.Contains(otherModes, l.words[0]):
		return true
	default:
		s.flat = true
	}
	return false
}

func (p *parser) changeMode(l line) (handled bool, err error) {
	nested := p.section != nil && l.indent > p.section.indent
	switch {
	case l.startsWith("exit") && p.section != nil && p.section.queue != "":
		p.section.queue = ""
	case l.startsWith("exit"):
		p.section = nil
	case l.startsWith("end"):
		p.section = nil
		p.whole = p.whole || p.listing > 0
		p.listing = 0
	case l.startsWith("banner"):
		p.section = nil
		p.beginBanner(l)
		return true, nil
	case l.host != "" && abbreviates(l.words[0], "show", len("sh")):
		p.readShow(l, l.words)
		return true, nil
	case nested:
		return false, nil
	case l.startsWith("line", "console"), l.startsWith("line", "vty"):
		p.section = nil
		p.pastPorts = true
		p.skipping = true
		p.skipBelow = l.indent
	case resetsInterface(l):
		err = p.resetInterfaces(l)
	case l.startsWith("no", "qos", "profile") && len(l.words) == 4:
		p.section = nil
		delete(p.profiles, l.words[3])
	case l.startsWith("interface", "defaults"):
		p.openSection(l, &p.everyPort)
	case l.startsWith("qos", "profile") && len(l.words) == 3:
		p.openSection(l, entry(&p.profiles, l.words[2]))
		p.section.isAllQoS = true
	case l.startsWith("interface", "profile") && len(l.words) == 3:
		p.openSection(l, entry(&p.interfaceProfiles, l.words[2]))
	case l.startsWith("system", "qos"):
		p.openSection(l, &p.systemQoS)
		p.section.isAllQoS = true
	case l.startsWith("vlan", "configuration"):
		p.openSection(l)
	case isInterface(l):
		err = p.enterInterfaces(l)
	default:
		return false, nil
	}
	p.keep(l)
	return true, err
}

func (p *parser) openSection(l line, targets ...*settings) {
	p.section = &section{title: l.quoted(), targets: targets, indent: l.indent}
}

// beginBanner finds what ends a banner: EOF on EOS, and elsewhere the sign that it begins with.
func (p *parser) beginBanner(l line) {
	p.bannerStart = l.number
	if p.system == site.EOS {
		p.bannerEnd = "EOF"
		return
	}
	words := strings.Fields(l.raw)
	if len(words) < 3 || words[2] == "disable" {
		return
	}
	sign := words[2][:1]
	if strings.HasPrefix(words[2], "^C") {
		sign = "^C"
	}
	if strings.Count(strings.Join(words[2:], " "), sign) == 1 {
		p.bannerEnd = sign
	}
}

func (p *parser) endsBanner(l line) bool {
	if p.system == site.EOS {
		return l.startsWith(p.bannerEnd)
	}
	return strings.Contains(l.whole, p.bannerEnd)
}

func (p *parser) enterInterfaces(l line) error {
	kind, names, err := p.interfaceNames(l.words[1:])
	if err != nil {
		return p.file.Errorf(l.number, "%v", err)
	}
	p.section = &section{title: "interface " + problem.Clip(strings.Join(l.words[1:], "")), indent: l.indent}
	if kind == other {
		begins := func(start string) bool { return strings.HasPrefix(strings.ToLower(l.words[1]), start) }
		isTunnel := begins("nve") || begins("vxlan")
		p.hasVXLAN = p.hasVXLAN || isTunnel
		isManagement := begins("ma") || begins("mgmt")
		p.section.carriesNoRDMA = isTunnel || isManagement
		p.pastPorts = p.pastPorts || isManagement && len(p.ports) > 0
	}
	byName := &p.channels
	if kind == p.ethernet {
		byName = &p.ports
	}
	for _, name := range names {
		if kind == p.ethernet && p.ports[name] == nil {
			p.portNames = append(p.portNames, name)
		}
		p.section.targets = append(p.section.targets, entry(byName, name))
	}
	if len(*byName) > limit.Ports {
		return p.file.Errorf(l.number, "%v", errTooManyPorts)
	}
	return nil
}

func resetsInterface(l line) bool {
	return (l.words[0] == "default" || l.words[0] == "no") && isInterface(line{words: l.words[1:]})
}

// resetInterfaces takes away all that the file has so far said of some ports or port channels.
func (p *parser) resetInterfaces(l line) error {
	p.section = nil
	kind, names, err := p.interfaceNames(l.words[2:])
	if err != nil {
		return p.file.Errorf(l.number, "%v", err)
	}
	byName := p.channels
	if kind == p.ethernet {
		byName = p.ports
	}
	for _, name := range names {
		if set := byName[name]; set != nil {
			*set = settings{}
		}
	}
	return nil
}

// run tries a command in the queue and then in the section, as the command line does.
func (s *section) run(c *command) error {
	if s.targets == nil {
		return errNoSuchCommand
	}
	if s.queue != "" {
		if err := c.run(queueCommands, s.title+" "+s.queue, s.targets); !errors.Is(err, errNoSuchCommand) {
			return err
		}
	}
	err := c.run(c.port, s.title, s.targets)
	if !errors.Is(err, errNoSuchCommand) && !strings.HasSuffix(c.name, "tx-queue") {
		s.queue = ""
	}
	return err
}

// block is a mode that defines something by name, such as a policy map.
type block struct {
	title    string
	indent   int
	commands commandTable
	// unknown takes a line that is nested in the block and was not understood.
	unknown func(*command)
	// within is the part that its last lines have entered, such as a class.
	within string
}

// open begins a block. Its commands are made for it, so that they can hold what they fill in.
func (c *command) open(commands map[string]handler, unknown func(*command)) {
	c.section = nil
	c.block = &block{title: c.line.quoted(), indent: c.line.indent, commands: newTable(commands), unknown: unknown}
}

// has reports whether a line belongs to the block. As at a prompt, one of its commands need not be indented.
func (b *block) has(c command) bool {
	if c.line.startsWith("exit") {
		return b.within != ""
	}
	return c.line.indent > b.indent || b.commands.find(c.args) != nil
}

func (b *block) run(c *command) error {
	if c.line.startsWith("exit") {
		b.within = ""
		return nil
	}
	err := c.run(b.commands, strings.TrimSpace(b.title+" "+b.within), nil)
	isUnknown := errors.Is(err, errNotUnderstood) || errors.Is(err, errNoSuchCommand)
	if !isUnknown {
		return err
	}
	if !c.line.startsWith("description") {
		b.unknown(c)
	}
	return nil
}
