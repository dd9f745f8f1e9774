package counters

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/device/hoststat"
)

// layout is where the statistics of use are among a driver's thousands. Their names cost the kernel several times what
// their values do, so they are kept while the values give no reason for doubt.
type layout struct {
	count   int
	places  []place // in order
	namedAt time.Time
	last    hoststat.Counts
}

type place struct {
	index int
	name  string
}

func (p *Part) readStatistics(name string, into hoststat.Counts) error {
	kept, _ := p.layouts.LoadAndDelete(name)
	count, err := p.driver.countStatistics(name)
	if err != nil || count == 0 {
		return err
	}
	var values hoststat.Counts
	l, _ := kept.(*layout)
	if l != nil && l.count == count && time.Since(l.namedAt) < settingsLast {
		values, err = l.read(p.driver, name)
		if err != nil {
			return err
		}
	}
	if values == nil || mayHaveMoved(l.last, values) {
		l = &layout{count: count, namedAt: time.Now()}
		err := p.driver.eachName(name, count, func(index int, statistic []byte) {
			if hoststat.IsNICStatistic(string(statistic)) {
				l.places = append(l.places, place{index, string(statistic)})
			}
		})
		if err != nil {
			return err
		}
		values, err = l.read(p.driver, name)
		if err != nil {
			return err
		}
	}
	l.last = values
	p.layouts.Store(name, l)
	maps.Copy(into, values)
	into[hoststat.UnknownNames] = 1 // unless the translation finds a name that only a known driver has
	into.TranslateNIC()
	if err := p.driver.fec(name, into); err != nil && !isAbsent(err) {
		into.DropSymbolErrors()
		return fmt.Errorf("FEC: %w", err)
	}
	return nil
}

func (l *layout) read(d driver, name string) (hoststat.Counts, error) {
	values := make(hoststat.Counts, len(l.places))
	next := l.places
	return values, d.eachValue(name, l.count, func(index int, value uint64) {
		if len(next) > 0 && next[0].index == index {
			values[next[0].name] = value
			next = next[1:]
		}
	})
}

// mayHaveMoved is for PFC going from one priority to another, which puts its counters in the other's places.
func mayHaveMoved(before, after hoststat.Counts) bool {
	const harmlessGain = 1000 // frames, or microseconds
	for name, value := range after {
		if value < before[name] || value-before[name] > harmlessGain && strings.Contains(name, "_pause") {
			return true
		}
	}
	return false
}
