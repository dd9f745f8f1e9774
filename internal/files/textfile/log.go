package textfile

import (
	"os"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice/sluice/internal/files/limit"
)

// ReadLog is ReadStart for a program's log, which may have holes: runs of NUL bytes where a node crashed before its
// writes reached the disk, or where two clients of NFS appended at once. Other files with holes are refused, since
// what is missing from them changes the meaning of the rest.
func ReadLog(path string) (File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		first, err := File{Name: path, isStart: true, isLog: true}.firstPiece()
		if err == nil || IsNotText(err) {
			return first, err
		}
	}
	data, err := readAll(path, int64(limit.FileSize)) // a pipe, or a file with very long lines
	if err != nil {
		return File{}, Fault(path, err)
	}
	return clean(path, withoutHoles(data))
}

// ReadAny is Read, but also takes a file with holes if isLog accepts the rest of it.
func ReadAny(path string, isLog func(File) bool) (File, error) {
	data, err := readAll(path, int64(limit.FileSize))
	if err != nil {
		return File{}, Fault(path, err)
	}
	file, err := clean(path, data)
	if IsNotText(err) && limit.CheckFirstMemory(textNeed(2*len(data))) == nil {
		if log, logErr := clean(path, withoutHoles(data)); logErr == nil && isLog(log) {
			return log, nil
		}
	}
	return file, err
}

// withoutHoles ends a line that a hole cuts short, since what follows is from another write. It leaves the NUL bytes
// of UTF-16 and of binary data.
func withoutHoles(data string) string {
	if !strings.Contains(data, "\x00") {
		return data
	}
	if enc := encodingOf(data); enc != nil && enc != charmap.Windows1252 {
		return data
	}
	if isBinary(data) {
		return data
	}
	var text strings.Builder
	text.Grow(len(data) - strings.Count(data, "\x00"))
	isInLine := false
	for part := range strings.FieldsFuncSeq(data, func(r rune) bool { return r == 0 }) {
		if isInLine && part[0] != '\n' && part[0] != '\r' {
			text.WriteByte('\n')
		}
		text.WriteString(part)
		isInLine = !strings.HasSuffix(part, "\n")
	}
	return text.String()
}

// isBinary goes by the control characters that no terminal acts on, holes aside. A tenth of random bytes are such.
func isBinary(data string) bool {
	const mostInText = 0.01
	controls := 0
	for i := range len(data) {
		if data[i] < ' ' && strings.IndexByte("\x00\a\b\t\n\v\f\r\x1a\x1b", data[i]) < 0 {
			controls++
		}
	}
	return float64(controls) > mostInText*float64(len(data)-strings.Count(data, "\x00"))
}
