package outfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/sluice/sluice/internal/files/textfile"
)

// Kind is what a file is for. A file replaces only one of its own kind. The values are stored in records.
type Kind string

// The kinds.
const (
	// Handout is a file that is the user's from the start, such as an example or a plan. It is not recorded, and so
	// is never replaced.
	Handout Kind = ""
	// Bookkeeping is a file of a sweep's own, under a name that Sluice made up. There are too many to record, from
	// too many machines, so it is replaced unless it is an input or a link.
	Bookkeeping Kind = "bookkeeping"

	Run          Kind = "run"
	Capture      Kind = "capture"
	HPCCOutput   Kind = "hpcc-output"
	Tables       Kind = "tables"
	Hostfile     Kind = "hostfile"
	Proof        Kind = "proof"
	Sweep        Kind = "sweep"
	Comparison   Kind = "comparison"
	Plot         Kind = "plot"
	Tuning       Kind = "tuning"
	SpeakerState Kind = "speaker-state"
	Release      Kind = "release"
)

func (k Kind) isRecorded() bool { return k != Handout && k != Bookkeeping }

// ErrUnrecorded is the refusal of a file that may be the user's, or from a release that kept no record.
var ErrUnrecorded = errors.New("would be overwritten, and Sluice has no record of writing it")

// The other reasons to leave a file alone.
var (
	errInput     = errors.New("is an input")
	errLink      = errors.New("is a symbolic link")
	errDiffers   = errors.New("exists with other content")
	errEdited    = errors.New("was edited after Sluice wrote it")
	errProtected = errors.New("is write-protected")
	errOtherKind = errors.New("would be overwritten, and is another kind of output")
	errComplete  = errors.New("is from complete work")
	errRecord    = errors.New("is the name of Sluice's record of what it wrote")
)

// Check returns an error unless a file of some kind may be written at a path. That is so if nothing is there but a
// device, a pipe or an empty file, or if the folder's record shows that Sluice wrote what is there, as the same
// kind and with the content that it still has. An input is never replaced, under whatever name it was read.
//
// Commit applies this rule to every file. Call Check to refuse before long work.
func Check(kind Kind, path string) error {
	dir, name := filepath.Split(path)
	return refusal(path, readRecord(dir).obstacle(kind, name))
}

// refusal tells the user what to do about an obstacle, if there is one.
func refusal(path string, obstacle error) error {
	switch {
	case obstacle == nil:
		return nil
	case errors.Is(obstacle, errInput):
		return fmt.Errorf("%s %w, and is left as it is; send the output elsewhere", path, obstacle)
	case errors.Is(obstacle, ErrUnrecorded):
		return fmt.Errorf("%s: %w; move or delete it (or its folder, if an earlier release wrote that), "+
			"or send the output elsewhere", path, obstacle)
	}
	return fmt.Errorf("%s: %w, and is left as it is; move or delete it, or send the output elsewhere", path, obstacle)
}

// obstacle is the rule that Check describes, for a file in the record's folder.
func (r *record) obstacle(kind Kind, name string) error {
	path := r.dir + name
	if name == RecordFile {
		return errRecord
	}
	if !exists(path) || isStream(path) {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && textfile.IsInput(info):
		return errInput
	case err != nil || isLink(path):
		return errLink
	case info.Size() == 0 || kind == Bookkeeping:
		return nil
	case kind == Handout:
		return errDiffers
	case r.isDamaged:
		return fmt.Errorf("may be yours, since %s is damaged", r.dir+RecordFile)
	case !r.has(func(e entry) bool { return e.Name == name }):
		return ErrUnrecorded
	case !r.has(func(e entry) bool { return e.Name == name && e.Kind == kind }):
		return errOtherKind
	case !r.isUnedited(name):
		return errEdited
	case info.Mode()&0o200 == 0:
		return errProtected
	}
	return nil
}

// mayRemove is stricter than obstacle, which lets any empty file or device be written to.
func (r *record) mayRemove(kind Kind, name string) bool {
	info, err := os.Lstat(r.dir + name)
	if err != nil || !info.Mode().IsRegular() || r.obstacle(kind, name) != nil {
		return false
	}
	return kind == Bookkeeping || r.isUnedited(name)
}

// Remove deletes a file that Sluice wrote as some kind. If the rule of Check protects it, it is left without a word.
func Remove(kind Kind, path string) error {
	dir, name := filepath.Split(path)
	if kind.isRecorded() {
		defer lockFolder(dir)()
	}
	r := readRecord(dir)
	if !r.mayRemove(kind, name) {
		return nil
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	if kind.isRecorded() {
		r.save(false)
	}
	return nil
}

// RemoveEmptyFolder does nothing to a folder that holds something, or to a file.
func RemoveEmptyFolder(dir string) { _ = syscall.Rmdir(dir) }
