package verbs

import (
	"errors"
	"math"
)

// ProtectionDomain groups memory regions with the queue pairs that may reach them.
type ProtectionDomain struct {
	device   *Device
	provider domainProvider
	life     lifetime
}

// NewProtectionDomain makes an empty protection domain.
func (d *Device) NewProtectionDomain() (*ProtectionDomain, error) {
	pd := &ProtectionDomain{device: d}
	err := pd.life.begin(func() (release func() error, err error) {
		if pd.provider, err = d.provider.newDomain(); err != nil {
			return nil, err
		}
		return pd.provider.close, nil
	}, &d.life)
	if err != nil {
		return nil, err
	}
	return pd, nil
}

// Close closes the domain, with its regions and queue pairs.
func (pd *ProtectionDomain) Close() error { return pd.life.end() }

// Access is a set of rights to a memory region. Sending from it needs none.
type Access uint8

// The rights. RemoteWrite and RemoteAtomic each include LocalWrite.
const (
	LocalWrite Access = 1 << iota // for receives, and the results of READs and atomics
	RemoteWrite
	RemoteRead
	RemoteAtomic
)

// MemoryRegion is memory that a device may use.
//
// What a peer writes is ordered before any later call of [CompletionQueue.Poll] or
// [CompletionQueue.Wait] on the device, in the sense of Go's memory model.
type MemoryRegion struct {
	bytes []byte
	keys  regionKeys
	life  lifetime
}

// Register lets the domain's queue pairs use some memory until the region is closed.
func (pd *ProtectionDomain) Register(memory []byte, access Access) (*MemoryRegion, error) {
	switch {
	case len(memory) == 0:
		return nil, errors.New("verbs: a memory region must not be empty")
	case access >= RemoteAtomic<<1:
		return nil, errors.New("verbs: unknown access rights")
	case access&(RemoteWrite|RemoteAtomic) != 0:
		access |= LocalWrite
	}
	mr := &MemoryRegion{bytes: memory}
	err := mr.life.begin(func() (release func() error, err error) {
		mr.keys, release, err = pd.provider.register(memory, access)
		return release, err
	}, &pd.life)
	if err != nil {
		return nil, err
	}
	return mr, nil
}

// Bytes is the memory that was registered.
func (mr *MemoryRegion) Bytes() []byte { return mr.bytes }

// Segment names a part of the region for a work request. It panics where slicing would.
func (mr *MemoryRegion) Segment(offset, length int) Segment {
	if uint64(len(mr.bytes[offset:offset+length:len(mr.bytes)])) > math.MaxUint32 {
		panic("verbs: a segment must be shorter than 4 GiB")
	}
	return Segment{Addr: mr.keys.addr + uint64(offset), Length: uint32(length), Key: mr.keys.local}
}

// Remote names a place in the region for a peer. Its key opens the whole region.
func (mr *MemoryRegion) Remote(offset int) Remote {
	return Remote{Addr: mr.keys.addr + uint64(offset), Key: mr.keys.remote}
}

// Close takes the memory back. Once it returns, no request or packet can touch it.
func (mr *MemoryRegion) Close() error { return mr.life.end() }

// Segment is a stretch of a local memory region, under its local key.
type Segment struct {
	Addr   uint64
	Length uint32
	Key    uint32
}

// Remote is a place in a peer's memory region, under its remote key.
type Remote struct {
	Addr uint64
	Key  uint32
}
