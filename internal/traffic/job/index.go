package job

// connectionIndex finds a connection by its ends. Each sender has a small table, and an entry of that is for several
// receivers in a row. So the tables of a large all-to-all have few entries, and stay in the processor's cache.
type connectionIndex []map[uint64]neighbours

// neighbours holds one more than each ConnectionID, and zero where there is none.
type neighbours [8]ConnectionID

// place packs all but the sender into one word, which Go's maps hash fastest, and a position in its entry.
func (e ends) place() (key uint64, position int) {
	const receivers = len(neighbours{})
	key = uint64(int(e.to)/receivers)<<33 | uint64(e.family)<<17 | uint64(e.channel)<<1
	if e.isPointToPoint {
		key |= 1
	}
	return key, int(e.to) % receivers
}

func (index connectionIndex) find(e ends) (id ConnectionID, known bool) {
	key, position := e.place()
	held := index[e.from][key][position]
	return held - 1, held != 0
}

func (index connectionIndex) add(e ends, id ConnectionID) {
	if index[e.from] == nil {
		index[e.from] = map[uint64]neighbours{}
	}
	key, position := e.place()
	entry := index[e.from][key]
	entry[position] = id + 1
	index[e.from][key] = entry
}
