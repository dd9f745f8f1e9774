// Package openconfig reads the counters of interfaces and queues in OpenConfig's models, as gNMI gives them and as
// gnmic prints them.
package openconfig

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/format/jsonstream"
)

// Paths are those that have counters. The first is needed.
var Paths = []string{
	"interfaces/interface/state",
	"interfaces/interface/ethernet/state",
	"qos/interfaces/interface/output/queues/queue/state",
}

// Element is a step of a path. Its key is that of an entry of a list, or empty.
type Element struct{ Name, Key string }

// KeyNames are what the lists of interfaces and of queues call their keys.
var KeyNames = []string{"name", "interface-id"}

// position is where in the tree a value is.
type position struct {
	path        string // without keys and modules
	port, queue string
}

func (p position) below(e Element) position {
	name := e.Name[strings.LastIndexByte(e.Name, ':')+1:]
	p.path = strings.TrimPrefix(p.path+"/"+name, "/")
	return p.withKey(e.Key)
}

func (p position) withKey(key string) position {
	if strings.HasSuffix(p.path, "interfaces/interface") {
		p.port = cmp.Or(key, p.port)
	} else if strings.HasSuffix(p.path, "queues/queue") {
		p.queue = cmp.Or(key, p.queue)
	}
	return p
}

// Add takes the value at a path: a leaf's text or number, or a tree of JSON with json.Number.
func Add(into *switchstat.Switch, steps []Element, value any) error {
	var p position
	for _, e := range steps {
		p = p.below(e)
	}
	return p.add(into, value)
}

func (p position) add(into *switchstat.Switch, value any) error {
	if text := jsonstream.Text(value); text != "" {
		return p.addLeaf(into, text)
	}
	for _, object := range jsonstream.Objects(value) {
		entry := p
		for _, name := range KeyNames {
			entry = entry.withKey(jsonstream.Text(object[name]))
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if err := entry.belowField(key).add(into, object[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// belowField allows for the servers that wrap a value in its own container once more.
func (p position) belowField(key string) position {
	next := p.below(Element{Name: key})
	if name := path.Base(next.path); name == path.Base(p.path) {
		return p
	}
	return next
}

// unicastQueue matches such as 3, UC3, queue-3 and Ethernet1:3, but not a class such as AF3, nor a multicast queue.
var unicastQueue = regexp.MustCompile(`(?i)(?:^|:|^(?:uc|tc|q|queue|unicast|c-out-(?:8q-)?q)[-_ ]?)(\d)$`)

func (p position) addLeaf(into *switchstat.Switch, text string) error {
	container, leaf := path.Split(p.path)
	container = strings.TrimSuffix(strings.TrimSuffix(container, "/"), "/counters")
	at := switchstat.Whole(p.port)
	if !slices.Contains(Paths, container) {
		return nil
	}
	if strings.HasPrefix(container, "qos/") {
		number := unicastQueue.FindStringSubmatch(p.queue)
		if number == nil {
			return nil
		}
		at = at.In(number[1])
	}
	return into.Set(switchstat.OpenConfig, at, leaf, text)
}
