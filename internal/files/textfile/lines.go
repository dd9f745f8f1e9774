package textfile

import (
	"iter"
	"strings"
)

// Line is the words of one line that has any.
type Line struct {
	Number int
	Words  []string // valid until the next line
}

// mostWords is more than a line of any format has, even one that lists every switch.
const mostWords = 1 << 20

// Lines splits the file into words, leaving out blank lines and comments, which begin with a word
// that starts with #. In a line of too many words, the last word is the whole line, which no format accepts.
func (f File) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		var line Line
		for text := range strings.Lines(f.Text) {
			line.Number++
			line.Words = line.Words[:0]
			for word := range strings.FieldsSeq(text) {
				if word[0] == '#' {
					break
				}
				if len(line.Words) == mostWords {
					line.Words = append(line.Words, text)
					break
				}
				line.Words = append(line.Words, word)
			}
			if len(line.Words) > 0 && !yield(line) {
				return
			}
		}
	}
}

// IsBlank reports whether the file has nothing but space and comments.
func (f File) IsBlank() bool {
	for range f.Lines() {
		return false
	}
	return true
}
