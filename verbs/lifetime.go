package verbs

import (
	"errors"
	"sync"
)

// A lifetime closes a thing once, after all that depends on it.
type lifetime struct {
	tree       *sync.Mutex // one for a device; it guards the rest
	release    func() error
	needs      []*lifetime
	dependents map[*lifetime]struct{} // nil once it has ended
}

// start begins a lifetime that depends on no other.
func (l *lifetime) start(release func() error) {
	*l = lifetime{tree: new(sync.Mutex), release: release, dependents: map[*lifetime]struct{}{}}
}

// begin runs create, which returns how to close what it made, unless one of needs has ended.
func (l *lifetime) begin(create func() (release func() error, err error), needs ...*lifetime) error {
	tree := needs[0].tree
	tree.Lock()
	defer tree.Unlock()
	for _, need := range needs {
		if need.tree != tree {
			return errors.New("verbs: these belong to different devices")
		}
		if need.dependents == nil {
			return ErrClosed
		}
	}
	release, err := create()
	if err != nil {
		return err
	}
	*l = lifetime{tree: tree, release: release, needs: needs, dependents: map[*lifetime]struct{}{}}
	for _, need := range needs {
		need.dependents[l] = struct{}{}
	}
	return nil
}

func (l *lifetime) end() error {
	l.tree.Lock()
	defer l.tree.Unlock()
	return l.endLocked()
}

func (l *lifetime) endLocked() (err error) {
	if l.dependents == nil {
		return nil
	}
	for dependent := range l.dependents {
		err = errors.Join(err, dependent.endLocked())
	}
	for _, need := range l.needs {
		delete(need.dependents, l)
	}
	l.dependents = nil
	return errors.Join(err, l.release())
}
