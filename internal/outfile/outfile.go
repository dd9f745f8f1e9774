// Package outfile writes files that appear whole or not at all.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/sluice/sluice/internal/problem"
)

// Batch is files that are written under other names, and take their own together. The zero value
// is ready; defer Discard.
type Batch struct {
	Durable bool // the content is on the disk before it takes its name

	files []*pending
	stale []string
}

type pending struct {
	path   string
	file   *os.File
	buffer *bufio.Writer
}

func cannotWrite(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return problem.At(path, 0, "cannot write: %v", err)
}

// Create begins a file. Errors in writing it are reported by Commit.
func (b *Batch) Create(path string) (*bufio.Writer, error) {
	name, flags := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+strconv.FormatUint(rand.Uint64(), 36)), os.O_CREATE|os.O_EXCL
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		name, flags = path, 0 // a device or a pipe must not be replaced
	}
	file, err := os.OpenFile(name, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	p := &pending{path, file, bufio.NewWriterSize(file, 1<<16)}
	b.files = append(b.files, p)
	return p.buffer, nil
}

// Write creates a file and fills it.
func (b *Batch) Write(path string, fill func(io.Writer) error) error {
	w, err := b.Create(path)
	if err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

// Retire has Commit remove a file, unless the batch replaces it.
func (b *Batch) Retire(path string) { b.stale = append(b.stale, path) }

// Commit puts the files in place, in the order of their creation, once all are complete.
func (b *Batch) Commit() error {
	for _, p := range b.files {
		if err := cmp.Or(p.buffer.Flush(), b.sync(p), p.file.Close()); err != nil {
			return cannotWrite(p.path, err)
		}
	}
	for _, path := range b.stale {
		if !slices.ContainsFunc(b.files, func(p *pending) bool { return p.path == path }) {
			_ = os.Remove(path)
		}
	}
	for _, p := range b.files {
		if p.file.Name() == p.path {
			continue
		}
		if err := os.Rename(p.file.Name(), p.path); err != nil {
			return cannotWrite(p.path, errors.Unwrap(err))
		}
	}
	b.files = nil
	return nil
}

func (b *Batch) sync(p *pending) error {
	if !b.Durable {
		return nil
	}
	return p.file.Sync()
}

// Discard removes whatever has not been committed.
func (b *Batch) Discard() {
	for _, p := range b.files {
		_ = p.file.Close()
		if p.file.Name() != p.path {
			_ = os.Remove(p.file.Name())
		}
	}
	b.files = nil
}
