package engine

// An inbox is the events that one worker has posted to one unit for one window, in a chain of
// pages. Pages are freed as soon as they are read and the last freed is the next used, so posting
// mostly writes to memory that is still in cache.
type inbox struct {
	room []Letter // what is left of the first page, which fills from its end; the others are full
	page *page
}

// newest is the events of the first page.
func (b *inbox) newest() []Letter { return b.page.events[len(b.room):] }

// pageEvents makes a page an odd number of cache lines. Most pages are used only at their ends, and with a power of two
// all those would compete for the same few sets of the cache.
const pageEvents = 33

type page struct {
	events [pageEvents]Letter
	next   *page
	_      [24]byte // to a whole number of cache lines
}

// pagePool is one worker's free pages.
type pagePool struct {
	first *page
	count int
}

func (p *pagePool) put(free *page) {
	free.next = p.first
	p.first = free
	p.count++
}

func (p *pagePool) get() *page {
	if p.first == nil {
		const batch = 64
		pages := new([batch]page)
		for i := range pages {
			p.put(&pages[batch-1-i])
		}
	}
	taken := p.first
	p.first = taken.next
	p.count--
	return taken
}

// shareFreePages stops pages from piling up with a worker that reads more than it posts.
func shareFreePages(workers []*Worker) {
	const slack = 256
	richest := &workers[0].pages
	poorest := &workers[0].pages
	for _, w := range workers {
		if w.pages.count > richest.count {
			richest = &w.pages
		}
		if w.pages.count < poorest.count {
			poorest = &w.pages
		}
	}
	if richest.count > 4*poorest.count+slack {
		for richest.count > 2*poorest.count {
			poorest.put(richest.get())
		}
	}
}
