package telemetry

// Lanes gathers counters that come in any order. Its zero value is empty.
type Lanes struct {
	List  []Lane
	index map[laneKey]int
}

type laneKey struct {
	port     string
	priority Priority
}

// Set gives a counter a value, and adds its lane if that is new.
func (l *Lanes) Set(port string, priority Priority, c Counter, value uint64) {
	l.lane(port, priority).Set(c, value)
}

// SetCeiling is Set for a counter that has saturated.
func (l *Lanes) SetCeiling(port string, priority Priority, c Counter, value uint64) {
	lane := l.lane(port, priority)
	lane.AtCeiling |= 1 << c
	lane.Values[c] = value
}

// SetMayBeLossy says of a lane that its pause counters are no sign of PFC.
func (l *Lanes) SetMayBeLossy(port string, priority Priority) {
	l.lane(port, priority).MayBeLossy = true
}

// SetSumsPauses says of a port that its WholePort has the PFC frames of all priorities.
func (l *Lanes) SetSumsPauses(port string) { l.lane(port, WholePort).SumsPauses = true }

func (l *Lanes) lane(port string, priority Priority) *Lane {
	i, known := l.index[laneKey{port, priority}]
	if !known {
		if l.index == nil {
			l.index = map[laneKey]int{}
		}
		i = len(l.List)
		l.List = append(l.List, Lane{Port: port, Priority: priority})
		l.index[laneKey{port, priority}] = i
	}
	return &l.List[i]
}

// OneIf turns a condition into the value of a level: 1 or 0.
func OneIf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}
