package switchshow

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// An element is of Junos's XML, or of its JSON, which has the same tree.
type element struct {
	name, text string
	children   []*element
}

// deepest is far beyond any reply, and keeps the walk from using up the stack.
const deepest = 100

// readJunosXML keeps the counts of a reply that is cut off, but for one that the cut may have shortened.
func (r *reader) readJunosXML() {
	if !r.mentions("<physical-interface") {
		return
	}
	const perElement = 128
	if r.err = r.CheckMemory(r.ValuesNeed("<=", perElement)); r.err != nil {
		return
	}
	root := &element{}
	open := []*element{root}
	decoder := xml.NewDecoder(strings.NewReader(r.Text))
	decoder.Strict = false
	var err error
	var text string
	for err == nil && len(open) < deepest {
		var token xml.Token
		token, err = decoder.RawToken()
		last := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{name: token.Name.Local}
			last.children = append(last.children, child)
			open = append(open, child)
			text = ""
		case xml.CharData:
			text += strings.TrimSpace(string(token))
		case xml.EndElement:
			if token.Name.Local != last.name || last == root {
				err = errors.New("</" + token.Name.Local + "> closes no such element")
				continue
			}
			last.text = text
			open = open[:len(open)-1]
			text = ""
		}
	}
	r.line, _ = decoder.InputPos()
	if len(open) > 1 || !errors.Is(err, io.EOF) {
		flaw := r.Errorf(0, "the XML is cut short or damaged; only the ports before that are read")
		r.counters.Flaws = append(r.counters.Flaws, flaw.Error())
	}
	r.check(root.takeJunos(r.counters))
	if r.counters.IsEmpty() {
		r.fail("the XML has no port's counters before it ends or is damaged")
	}
}

// elementOf takes the output of display json, where each value is [{"data": ...}].
func elementOf(name string, tree any) *element {
	e := &element{name: name, text: jsonstream.Text(jsonstream.Object(tree)["data"])}
	_ = eachField(tree, func(key string, value any) error { // which has no error of its own
		for _, object := range jsonstream.Objects(value) {
			e.children = append(e.children, elementOf(key, object))
		}
		return nil
	})
	return e
}

func (e *element) field(name string) string {
	if i := slices.IndexFunc(e.children, func(child *element) bool { return child.name == name }); i >= 0 {
		return e.children[i].text
	}
	return ""
}

// junosGroups are the elements of a port that are read. Others repeat their names for a part of the traffic.
var junosGroups = []string{
	"traffic-statistics", "input-error-list", "output-error-list", "queue-counters", "queue",
	"ethernet-fec-statistics", "ethernet-mac-statistics", "ethernet-mac-pfc-statistics",
}

// takeJunos also looks for ports within a port, as they seem to be where lines were left out.
func (e *element) takeJunos(into *switchstat.Switch) (err error) {
	if e.name == "physical-interface" {
		err = e.takeGroup(into, switchstat.Whole(e.field("name")))
	}
	for _, child := range e.children {
		err = cmp.Or(err, child.takeJunos(into))
	}
	return err
}

func (e *element) takeGroup(into *switchstat.Switch, at switchstat.Place) (err error) {
	if e.name == "queue" || e.name == "ethernet-mac-pfc-statistics" {
		at = at.In(cmp.Or(e.field("queue-number"), e.field("mac-pfc-dot1p")))
	}
	for _, child := range e.children {
		if slices.Contains(junosGroups, child.name) {
			err = cmp.Or(err, child.takeGroup(into, at))
		} else if child.text != "" {
			err = cmp.Or(err, into.Set(switchstat.Junos, at, child.name, child.text))
		}
	}
	return err
}
