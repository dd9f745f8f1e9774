package nccl

import (
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/textfile"
)

// Detect reports whether a file has the output of nccl-tests, even if that ended before its first result.
func Detect(file textfile.File) bool {
	text := file.Session
	if strings.Contains(text, " minBytes ") && strings.Contains(text, "nThread ") ||
		strings.Contains(text, "(elements)") && strings.Contains(text, "busbw") {
		return true
	}
	const pastedWithin = 4 << 10 // rows without their header come at once
	for line := range strings.Lines(text[:min(len(text), pastedWithin)]) {
		if row := rowIn(strings.Fields(line)); row != nil {
			_, err := parseRow(row, false)
			return err == nil
		}
	}
	return false
}

// ReadFile is textfile.Read for a file that may be a log of NCCL or of nccl-tests, and so may have holes.
func ReadFile(path string) (textfile.File, error) {
	return textfile.ReadAny(path, func(file textfile.File) bool { return Detect(file) || IsLog(file) })
}

// Failure is a line in which a program says that it failed, or that its results were wrong.
type Failure struct {
	Line    int
	Text    string
	Devices []Device // that the log lists ahead of it
}

var failure = regexp.MustCompile(`(\S+: )?Test (NCCL|CUDA) failure.*|Out of bounds values *: *\d+ FAILED`)

// FirstFailure returns nil if the log tells of none.
func FirstFailure(file textfile.File) *Failure {
	var setup Setup
	number := 0
	for line := range strings.Lines(file.Session) {
		number++
		if strings.Contains(line, "nThread ") {
			setup.Devices = nil // of an earlier run
		}
		if strings.Contains(line, "Rank ") && len(setup.Devices) < limit.Hosts {
			setup.addDevice(line, number)
		}
		if !strings.Contains(line, " failure") && !strings.Contains(line, "FAILED") {
			continue
		}
		if text := failure.FindString(line); text != "" {
			return &Failure{number, strings.TrimSpace(text), setup.Devices}
		}
	}
	return nil
}
