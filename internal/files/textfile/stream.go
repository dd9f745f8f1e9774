package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
)

// pieceSize is the most of a long file that is in memory at once, and so its longest line.
const pieceSize = 1 << 20

// Stream is a file that is read as it goes by, unzipped if need be.
type Stream struct {
	*bufio.Reader
	file *os.File
}

// Open begins to read a file of any kind, and notes it as an input.
func Open(path string) (*Stream, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Fault(path, err)
	}
	if info, err := file.Stat(); err == nil {
		inputs.Store(path, info)
	}
	s := &Stream{bufio.NewReader(file), file}
	if head, _ := s.Peek(len(gzipMagic)); string(head) == gzipMagic {
		unzipped, err := gzip.NewReader(s.Reader)
		if err != nil {
			s.Close()
			return nil, problem.At(path, 0, "damaged gzip data: %v", err)
		}
		s.Reader = bufio.NewReader(unzipped)
	}
	return s, nil
}

// Close ends the reading.
func (s *Stream) Close() { _ = s.file.Close() }

// Fault reports an error of the file system, and names the path only once.
func Fault(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return problem.At(path, 0, "%v", err)
}

// ReadStart is Read, unless the file is long and canStream accepts its first piece. Then it returns only that
// piece, and Pieces gives them all.
func ReadStart(path string, canStream func(File) bool) (File, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() <= pieceSize {
		return Read(path)
	}
	if first, err := (File{Name: path, isStart: true}).firstPiece(); err == nil && canStream(first) {
		return first, nil
	}
	return Read(path)
}

// firstPiece gives a file that has only its name the text of its start.
func (f File) firstPiece() (File, error) {
	err := f.eachPiece(func(first File, _ error) bool {
		f.Text = first.Text
		f.Session = first.Session
		return false
	})
	return f, err
}

// Pieces yields all of a file's text in pieces of whole lines. It may be called again.
func (f File) Pieces() iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		if !f.isStart {
			yield(f, nil)
		} else if err := f.eachPiece(yield); err != nil {
			yield(File{}, err)
		}
	}
}

func (f File) eachPiece(yield func(File, error) bool) error {
	path := f.Name
	stream, err := Open(path)
	if err != nil {
		return err
	}
	defer stream.Close()
	// Only UTF-16 must be decoded before the text is cut into lines.
	var text io.Reader = stream
	head, _ := stream.Peek(4)
	if enc := encodingOf(string(head)); enc != nil && enc != charmap.Windows1252 {
		text = enc.NewDecoder().Reader(stream)
	}
	lines := bufio.NewReaderSize(text, pieceSize)
	for total := 0; total <= int(limit.TraceSize); {
		data, err := lines.Peek(pieceSize)
		isLast := errors.Is(err, io.EOF)
		if err != nil && !isLast {
			return Fault(path, err)
		}
		if !isLast {
			data = wholeLines(data)
			if len(data) == 0 {
				return problem.At(path, 0, "has a line of more than %d bytes", pieceSize)
			}
		}
		content := string(data)
		if f.isLog {
			content = withoutHoles(content)
		}
		piece, err := clean(path, content)
		if err != nil {
			return err
		}
		piece.Text = keepingLines(piece)
		if !yield(piece, nil) || isLast {
			return nil
		}
		total += len(data)
		_, _ = lines.Discard(len(data)) // they are in the buffer
	}
	return problem.At(path, 0, "larger than the limit of %v (once unzipped)", limit.TraceSize)
}

// wholeLines cuts at the last line feed, or in a piece that has none at the last carriage return or hole.
func wholeLines(data []byte) []byte {
	end := bytes.LastIndexByte(data, '\n')
	if end < 0 {
		end = bytes.LastIndexAny(data, "\r\x00")
	}
	return data[:end+1]
}

// keepingLines puts back the empty lines that cleaning has taken off the end, so that those after keep their numbers.
func keepingLines(piece File) string {
	lost := strings.Count(piece.Session, "\n") - strings.Count(piece.Text, "\n")
	return piece.Text + strings.Repeat("\n", lost)
}
