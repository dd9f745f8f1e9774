package wire

import (
	"sync"

	"github.com/sluice/sluice/cc"
	"github.com/sluice/sluice/sim/internal/invariant"
	"github.com/sluice/sluice/sim/internal/packet"
)

// Records are made and passed between threads a batch at a time, so the lock is seldom taken. The
// store finds them through shelves, which are made as needed, so a run without records pays for none.
const (
	batchSize = 256
	shelfSize = 1024 // batches
	shelves   = 1024 // 268 million records in all, more than memory holds
	mostFree  = 4 * batchSize
)

type (
	batch []SideRecord // to index a pointer to an array would read the array's first byte, which is seldom in the cache
	shelf [shelfSize]batch
)

// recordStore is shared by all threads. Its batches never move, so reading needs no lock.
type recordStore struct {
	shelves [shelves]*shelf
	mutex   sync.Mutex
	batches packet.RecordID
	spare   []packet.RecordID
	hasHops bool // its records have room for in-band telemetry, which makes them four times as large
}

func (s *recordStore) newBatch() batch {
	records := make(batch, batchSize)
	if s.hasHops {
		hops := new([batchSize][maxHops]cc.Hop)
		for i := range records {
			records[i].hops = hops[i][:]
		}
	}
	return records
}

func (s *recordStore) at(id packet.RecordID) *SideRecord {
	number := id / batchSize
	return &s.shelves[number/shelfSize][number%shelfSize][id%batchSize]
}

// recordPool is one thread's free records.
type recordPool struct {
	store *recordStore
	free  []packet.RecordID
}

func (p *recordPool) take() packet.RecordID {
	if len(p.free) == 0 {
		p.refill()
	}
	last := len(p.free) - 1
	id := p.free[last]
	p.free = p.free[:last]
	return id
}

// give frees a record, which another thread may have taken.
func (p *recordPool) give(id packet.RecordID) {
	if invariant.Enabled {
		invariant.Check(p.store.at(id).inUse, "side record %d is freed twice", id)
		p.store.at(id).inUse = false
	}
	p.free = append(p.free, id)
	if len(p.free) > mostFree {
		p.store.mutex.Lock()
		defer p.store.mutex.Unlock()
		kept := len(p.free) - batchSize
		p.store.spare = append(p.store.spare, p.free[kept:]...)
		p.free = p.free[:kept]
	}
}

func (p *recordPool) refill() {
	s := p.store
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if left := len(s.spare) - batchSize; left >= 0 {
		p.free = append(p.free, s.spare[left:]...)
		s.spare = s.spare[:left]
		return
	}
	if s.batches%shelfSize == 0 {
		s.shelves[s.batches/shelfSize] = new(shelf)
	}
	s.shelves[s.batches/shelfSize][s.batches%shelfSize] = s.newBatch()
	for i := range packet.RecordID(batchSize) {
		p.free = append(p.free, s.batches*batchSize+i)
	}
	s.batches++
}
