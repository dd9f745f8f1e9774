package route

// Hops is the group that Choices found. It must not be changed.
func (t *Tables) Hops(first, count uint32) []uint16 { return t.hops[first : first+count : first+count] }
