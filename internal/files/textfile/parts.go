package textfile

import (
	"strings"

	"github.com/sluice/sluice/internal/files/limit"
)

// LinesNeed is the memory of a reader that keeps something of each line, which may be far more than the line itself.
func (f File) LinesNeed(bytesEach float64) limit.Need {
	return limit.Each(strings.Count(f.Text, "\n"), "lines", bytesEach)
}

// ValuesNeed is the same for the values that some characters separate. Spaces that only pad a column count once.
func (f File) ValuesNeed(separators string, bytesEach float64) limit.Need {
	count := 0
	for _, separator := range separators {
		count += strings.Count(f.Text, string(separator))
	}
	if strings.Contains(separators, " ") {
		for i := 1; i < len(f.Text); i++ {
			if f.Text[i] == ' ' && f.Text[i-1] == ' ' {
				count--
			}
		}
	}
	return limit.Each(count, "values", bytesEach)
}

// CheckLines is for a reader that cuts each line into words and keeps something of it. It refuses a line that is too
// long for that, and more lines than there is room for.
func (f File) CheckLines(bytesEach float64) error {
	number := 0
	for line := range strings.Lines(f.Text) {
		number++
		if len(line) > int(limit.LineSize) {
			return f.Errorf(number, "this line is longer than the limit of %v", limit.LineSize)
		}
	}
	return f.CheckMemory(f.LinesNeed(bytesEach))
}
