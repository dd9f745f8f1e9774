package lldp

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/format/jsonstream"
)

func (r *reader) lineAt(offset int) int {
	return 1 + strings.Count(r.answer.Text[:min(offset, len(r.answer.Text))], "\n")
}

// xmlNeighbour is an interface of lldpctl -f xml, or a neighbour of Junos's display xml.
type xmlNeighbour struct {
	Name        string `xml:"name,attr"`
	Chassis     string `xml:"chassis>id"`
	System      string `xml:"chassis>name"`
	Port        string `xml:"port>id"`
	Description string `xml:"port>descr"`

	// The details have the port's name in the first, and its index in the second. A summary has a name in either.
	LocalInterface    string `xml:"lldp-local-interface"`
	LocalPort         string `xml:"lldp-local-port-id"`
	RemoteChassis     string `xml:"lldp-remote-chassis-id"`
	RemoteSystem      string `xml:"lldp-remote-system-name"`
	RemotePort        string `xml:"lldp-remote-port-id"`
	RemoteDescription string `xml:"lldp-remote-port-description"`
}

func (x xmlNeighbour) at(line int) Neighbour {
	return Neighbour{
		Port:            cmp.Or(x.Name, x.LocalInterface, x.LocalPort),
		Line:            line,
		System:          cmp.Or(x.System, x.RemoteSystem),
		Chassis:         cmp.Or(x.Chassis, x.RemoteChassis),
		PortID:          cmp.Or(x.Port, x.RemotePort),
		PortDescription: cmp.Or(x.Description, x.RemoteDescription),
	}
}

// neighbourElements has the element of one neighbour, by that of the list.
var neighbourElements = map[string]string{
	"lldp":                       "interface",
	"lldp-neighbors-information": "lldp-neighbor-information", //nolint:misspell // as printed
}

func (r *reader) readXML() error {
	const perElement = 128 // the decoder keeps each that is open
	if err := r.answer.CheckMemory(r.answer.ValuesNeed("<", perElement)); err != nil {
		return err
	}
	start := strings.Index(r.answer.Text, "<lldp")
	r.takePrompt(r.answer.Text[:start])
	linesBefore := r.lineAt(start) - 1
	decoder := xml.NewDecoder(strings.NewReader(r.answer.Text[start:]))
	r.table()
	list := ""
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		line += linesBefore
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == list {
			return nil
		}
		if element, ok := token.(xml.StartElement); ok && list == "" {
			list = element.Name.Local
		} else if ok && element.Name.Local == neighbourElements[list] {
			var heard xmlNeighbour
			if err = decoder.DecodeElement(&heard, &element); err == nil {
				if err := r.add(heard.at(line)); err != nil {
					return err
				}
			}
		}
		if err != nil {
			return r.answer.Errorf(line, "not the XML of LLDP's neighbours: %v", err)
		}
	}
}

// takePrompt names the device after the last switch's prompt in some text.
func (r *reader) takePrompt(text string) {
	for line := range strings.Lines(text) {
		if prompt := switchPrompt.FindStringSubmatch(strings.TrimSpace(line)); prompt != nil {
			r.device = prompt[1]
		}
	}
}

// jsonLists has the keys under which each system lists its neighbours.
var jsonLists = []string{"lldp", "lldpNeighbors", "TABLE_nbor", "TABLE_nbor_detail"} //nolint:misspell // as printed

// readJSON reads lldpctl -f json and -f json0, and the JSON of EOS and NX-OS.
func (r *reader) readJSON() error {
	if err := jsonstream.CheckMemory(r.answer.File); err != nil {
		return err
	}
	text := r.answer.Text
	start := max(0, strings.IndexByte(text, '{'))
	r.takePrompt(text[:start])
	var document any
	if err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&document); err != nil {
		offset := len(text)
		if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = start + int(broken.Offset)
		} else if !errors.Is(err, io.ErrUnexpectedEOF) {
			offset = start
		}
		return r.answer.Errorf(r.lineAt(offset), "not the JSON of LLDP's neighbours: %v", err)
	}
	all := slices.Concat(neighboursOfEOS(document), neighboursOfNXOS(document))
	for _, heard := range items(member(member(document, "lldp"), "interface")) {
		all = append(all, neighboursIn(heard)...)
	}
	if all == nil && !slices.ContainsFunc(jsonLists, func(key string) bool { return member(document, key) != nil }) {
		return r.answer.Errorf(r.lineAt(start), "has LLDP's neighbours inside other JSON; give the command's own output")
	}
	r.table()
	for _, n := range all {
		n.Line = r.lineAt(max(0, strings.Index(text, `"`+n.Port+`"`)))
		if err := r.add(n); err != nil {
			return err
		}
	}
	return nil
}

// neighboursOfEOS takes the summary, which is a list, or the details, which are by port.
//
//nolint:misspell // as printed
func neighboursOfEOS(document any) (all []Neighbour) {
	listed := member(document, "lldpNeighbors")
	summary, _ := listed.([]any)
	for _, row := range summary {
		all = append(all, Neighbour{
			Port:   textOf(member(row, "port")),
			System: textOf(member(row, "neighborDevice")),
			PortID: textOf(member(row, "neighborPort")),
		})
	}
	byPort, _ := listed.(map[string]any)
	for _, port := range slices.Sorted(maps.Keys(byPort)) {
		for _, heard := range items(member(byPort[port], "lldpNeighborInfo")) {
			far := member(heard, "neighborInterfaceInfo")
			all = append(all, Neighbour{
				Port:            port,
				System:          textOf(member(heard, "systemName")),
				Chassis:         textOf(member(heard, "chassisId")),
				PortID:          textOf(member(far, "interfaceId")),
				PortDescription: textOf(member(far, "interfaceDescription")),
			})
		}
	}
	return all
}

// neighboursOfNXOS takes the summary, whose chassis_id is the name if the neighbour has one, or the details.
func neighboursOfNXOS(document any) (all []Neighbour) {
	for _, table := range [][2]string{{"nbor", "chassis_id"}, {"nbor_detail", "sys_name"}} {
		for _, row := range items(member(member(document, "TABLE_"+table[0]), "ROW_"+table[0])) {
			all = append(all, Neighbour{
				Port:            textOf(member(row, "l_port_id")),
				System:          textOf(member(row, table[1])),
				Chassis:         textOf(member(row, "chassis_id")),
				PortID:          textOf(member(row, "port_id")),
				PortDescription: textOf(member(row, "port_desc")),
			})
		}
	}
	return all
}

// neighboursIn takes an interface of json0, which has its name, or of json, where names are keys.
func neighboursIn(heard any) (all []Neighbour) {
	if name := textOf(member(heard, "name")); name != "" {
		return []Neighbour{neighbourOn(name, heard)}
	}
	byName, _ := heard.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, neighbourOn(name, byName[name]))
	}
	return all
}

func neighbourOn(name string, heard any) Neighbour {
	port := member(heard, "port")
	n := Neighbour{Port: name, PortID: textOf(member(port, "id")), PortDescription: textOf(member(port, "descr"))}
	chassis := member(heard, "chassis")
	if named, ok := chassis.(map[string]any); ok && len(named) == 1 && named["id"] == nil {
		for n.System, chassis = range named {
			break
		}
	}
	n.System = cmp.Or(n.System, textOf(member(chassis, "name")))
	n.Chassis = textOf(member(chassis, "id"))
	return n
}

// items takes a lone value as a list of one.
func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// member looks in an object, or in the first of a list, since json0 wraps everything in one.
func member(value any, key string) any {
	for _, item := range items(value) {
		object, _ := item.(map[string]any)
		return object[key]
	}
	return nil
}

func textOf(value any) string {
	text, ok := value.(string)
	if !ok {
		text, _ = member(value, "value").(string)
	}
	return text
}
