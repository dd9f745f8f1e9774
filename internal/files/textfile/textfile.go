// Package textfile reads text as people save and paste it, and hands every parser clean UTF-8 with
// the original line numbers.
package textfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
)

// File is clean text and the name to call it by in messages.
type File struct {
	Name string
	Text string
	// Session is Text with the prompts at its ends left in, for formats in which commands matter.
	Session string

	isStart bool // it is only the first piece of a long file
	isLog   bool // it may have holes
}

const gzipMagic = "\x1f\x8b"

// Read loads a file, unzipping it if need be, and notes it as an input.
func Read(path string) (File, error) {
	data, err := readAll(path, int64(limit.FileSize))
	if err != nil {
		return File{}, Fault(path, err)
	}
	return clean(path, data)
}

// Errorf reports a fault at a line of the file.
func (f File) Errorf(line int, format string, args ...any) *problem.Problem {
	return problem.At(f.Name, line, format, args...)
}

// CheckMemory refuses a file if there is no room for both its text and what is to be made of it.
func (f File) CheckMemory(made ...limit.Need) error {
	if err := limit.CheckFirstMemory(append(made, textNeed(len(f.Text)))...); err != nil {
		return f.Errorf(0, "%v", err)
	}
	return nil
}

func textNeed(length int) limit.Need { return limit.Each(length, "bytes of text", 1) }

var (
	errTooLarge = errors.New("larger than the limit of " + limit.FileSize.String() + " (once unzipped)")
	errLongPipe = errors.New(
		"longer than the limit of " + limit.PipeSize.String() + " for a pipe or device; save it to a file")
)

func readAll(path string, most int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	inputs.Store(path, info)
	if info.Size() > most {
		return "", errTooLarge
	}
	if err := limit.CheckFirstMemory(textNeed(int(info.Size()))); err != nil {
		return "", err
	}
	allowed := most
	beyond := errTooLarge
	if !info.Mode().IsRegular() {
		allowed = int64(limit.PipeSize)
		beyond = errLongPipe
	}
	buffered := bufio.NewReader(file)
	// An endless device gives itself away at once. A file that begins so may be a log with a hole.
	if head, _ := buffered.Peek(64); !info.Mode().IsRegular() && strings.Count(string(head), "\x00") == 64 {
		return "", errNotText
	}
	data, err := readAtMost(buffered, info.Size(), allowed, beyond)
	if err != nil || !strings.HasPrefix(data, gzipMagic) {
		return data, err
	}
	return unzip(data, most)
}

// readAtMost builds the string in place, since a copy would double the memory of a large dump.
func readAtMost(r io.Reader, expected, most int64, beyond error) (string, error) {
	buffered := bufio.NewReaderSize(io.LimitReader(r, most+1), int(min(max(expected, 4<<10), 256<<10)))
	var data strings.Builder
	data.Grow(int(expected))
	n, err := buffered.WriteTo(&data)
	if n > most {
		return "", beyond
	}
	return data.String(), err
}

// unzip inflates twice, so that a bomb is measured and refused without being stored.
func unzip(zipped string, most int64) (string, error) {
	reader, err := gzip.NewReader(strings.NewReader(zipped))
	if err != nil {
		return "", errors.New("damaged gzip data: " + err.Error())
	}
	size, err := io.Copy(io.Discard, io.LimitReader(reader, most+1))
	if err != nil {
		return "", errors.New("damaged gzip data: " + err.Error())
	}
	if size > most {
		return "", errTooLarge
	}
	if err := limit.CheckFirstMemory(textNeed(len(zipped) + int(size))); err != nil {
		return "", err
	}
	if err := reader.Reset(strings.NewReader(zipped)); err != nil {
		return "", err
	}
	return readAtMost(reader, size, most, errTooLarge)
}
