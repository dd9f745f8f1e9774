package nccl

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/units"
)

var elementSizes = map[string]int64{
	"char": 1, "int8": 1, "uint8": 1, "f8e4m3": 1, "f8e5m2": 1, "fp8_e4m3": 1, "fp8_e5m2": 1, "half": 2, "bfloat16": 2,
	"int": 4, "int32": 4, "uint32": 4, "float": 4, "int64": 8, "uint64": 8, "double": 8,
}

var reductions = []string{"sum", "prod", "max", "min", "avg", "mulsum"}

const (
	notAvailable = "N/A"
	// A time has no decimals from this many microseconds on, so a smaller whole number is a root.
	wholeTimesFrom = 10_000
	// These are far beyond any test, and keep the arithmetic from overflowing.
	largestSize = 1 << 50
	mostRanks   = 1 << 24
	longestTime = 1e12 // in microseconds
)

var errCutShort = errors.New("this row is cut short")

// shape is what all the rows of one test have in common.
type shape struct {
	shares  int // the size over that of count elements
	reduces bool
	rooted  bool
}

// printed is a row as it stands.
type printed struct {
	shape
	size               units.Bytes
	hasRedop, hasRoot  bool // the columns, whatever is in them
	time, algbw, busbw figure
	// Whether the results were checked for errors.
	checked, checkedInPlace, uncheckedInPlace bool
}

// addsUp reports whether algbw is the size over the time, as closely as they are printed.
func (p printed) addsUp() bool {
	const bytesPerMicrosecond = 1000 // in 1 GB/s
	moved := float64(p.size) / bytesPerMicrosecond
	return p.algbw.least()*p.time.least() <= moved && moved <= p.algbw.most()*p.time.most()
}

// figure is a number that printing has rounded by up to its error.
type figure struct{ value, error float64 }

func (f figure) least() float64 { return max(0, f.value-f.error) }
func (f figure) most() float64  { return f.value + f.error }

var number = regexp.MustCompile(`^\d{1,15}(?:\.(\d{1,15}))?(?:[eE]([-+]?\d\d?))?$`)

func parseFigure(word string) (f figure, ok bool) {
	parts := number.FindStringSubmatch(word)
	if parts == nil {
		return f, false
	}
	value, _ := strconv.ParseFloat(word, 64)
	exponent, _ := strconv.Atoi(parts[2])
	lastDigit := math.Pow10(exponent - len(parts[1]))
	return figure{value, 0.501 * lastDigit}, true // a little over half, for the error of floating point
}

func isFigure(word string) bool { return word == notAvailable || number.MatchString(word) }

func isWhole(word string) bool { return strings.Trim(word, "0123456789") == "" }

// rowIn returns the words from a size, a count and a type on, whatever a launcher has put before them.
func rowIn(words []string) []string {
	for i := 0; i+2 < len(words) && !strings.HasSuffix(words[i], "#"); i++ {
		if isWhole(words[i]) && isWhole(words[i+1]) && elementSizes[words[i+2]] > 0 {
			return words[i:]
		}
	}
	return nil
}

// parseRow reads a row of results. It does not go by the header, under which some versions leave columns blank.
func parseRow(words []string, headerHasRoot bool) (p printed, err error) {
	if p.size, p.shares, err = parseSize(words[0], words[1], words[2]); err != nil {
		return p, err
	}
	words = words[3:]
	if len(words) > 0 && (words[0] == "none" || slices.Contains(reductions, words[0])) {
		p.hasRedop = true
		p.reduces = words[0] != "none"
		words = words[1:]
	}
	if len(words) > 0 {
		if root, err := strconv.Atoi(words[0]); err == nil && (root < wholeTimesFrom || headerHasRoot) {
			p.hasRoot = true
			p.rooted = root >= 0
			words = words[1:]
		}
	}
	// Only the column after busbw shows that it is whole.
	if len(words) < 4 {
		return p, errCutShort
	}
	for i, f := range []*figure{&p.time, &p.algbw, &p.busbw} {
		var ok bool
		if *f, ok = parseFigure(words[i]); !ok {
			return p, fmt.Errorf("%s: %q is not a number", []string{"time", "algbw", "busbw"}[i],
				problem.Clip(words[i]))
		}
	}
	p.checked = words[3] != notAvailable
	if end := slices.IndexFunc(words, func(word string) bool { return !isFigure(word) }); end >= 0 {
		words = words[:end] // a timestamp
	}
	// In place has as many columns as out of place.
	if len(words) >= 8 && len(words)%2 == 0 {
		p.uncheckedInPlace = slices.Contains(words[len(words)/2:], notAvailable)
		p.checkedInPlace = !p.uncheckedInPlace
	}
	return p, nil
}

func parseSize(sizeWord, countWord, elementType string) (size units.Bytes, shares int, err error) {
	bytes, _ := strconv.ParseInt(sizeWord, 10, 64) // the largest, if it overflows
	count, _ := strconv.ParseInt(countWord, 10, 64)
	share := min(count, largestSize) * elementSizes[elementType]
	switch {
	case bytes == 0:
		return 0, 0, nil
	case bytes >= largestSize:
		return 0, 0, fmt.Errorf("size: %s is too large", problem.Clip(sizeWord))
	case share == 0 || bytes%share != 0 || bytes/share > mostRanks:
		return 0, 0, fmt.Errorf("size: %d bytes do not go with a count of %s of type %s",
			bytes, problem.Clip(countWord), elementType)
	}
	return units.Bytes(bytes), int(bytes / share), nil
}
