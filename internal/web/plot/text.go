package plot

import (
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// fontFamily has fonts whose letters are equally wide, so one layout suits them all.
const fontFamily = "Liberation Sans, Arial, Helvetica, sans-serif"

// The sizes of text, which in one column of a paper are 8.4, 7.8 and 7.2 points.
const (
	titleSize = 14
	axisSize  = 13
	smallSize = 12
)

// glyphSize is the size at which glyphs are asked for: large, so that rounding is lost when they are scaled down.
const glyphSize = 1024

var (
	regularFont = lazyFont(liberationsansregular.TTF)
	boldFont    = lazyFont(liberationsansbold.TTF)
)

func lazyFont(ttf []byte) func() *sfnt.Font {
	return sync.OnceValue(func() *sfnt.Font {
		parsed, err := sfnt.Parse(ttf)
		if err != nil {
			panic(err) // it is part of the program
		}
		return parsed
	})
}

func (l *label) font() *sfnt.Font {
	if l.isBold {
		return boldFont()
	}
	return regularFont()
}

var glyphBuffers = sync.Pool{New: func() any { return new(sfnt.Buffer) }}

// advance is the width of a letter. One that the font lacks gets a square, as a browser gives Chinese.
func (l *label) advance(letter rune) float64 {
	buffer := glyphBuffers.Get().(*sfnt.Buffer)
	defer glyphBuffers.Put(buffer)
	glyph, err := l.font().GlyphIndex(buffer, letter)
	if err != nil || glyph == 0 {
		return l.size
	}
	advance, err := l.font().GlyphAdvance(buffer, glyph, fixed.I(glyphSize), font.HintingNone)
	if err != nil {
		return l.size
	}
	return l.scaled(advance)
}

func (l *label) scaled(length fixed.Int26_6) float64 {
	return float64(length) / float64(fixed.I(glyphSize)) * l.size
}

func (l *label) width() (width float64) {
	for _, letter := range l.text {
		width += l.advance(letter)
	}
	return width
}

// printable replaces what XML does not allow, and what would break a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// within cuts a label short with an ellipsis, if it is wider than some room.
func (l label) within(room float64) label {
	const longest = 300 // letters, since some have no width
	l.text = printable(l.text)
	ellipsis := l.advance('…')
	width := 0.0
	fitting := 0
	for at, letter := range l.text {
		if width+ellipsis <= room {
			fitting = at
		}
		width += l.advance(letter)
		if width > room || at > longest {
			l.text = l.text[:fitting] + "…"
			break
		}
	}
	return l
}

// lines breaks a label between words into at most two.
func (l label) lines(room float64) []label {
	l.text = printable(l.text)
	first := l.within(room)
	space := strings.LastIndexByte(first.text, ' ')
	if first.text == l.text || space <= 0 {
		return []label{first}
	}
	first.text = l.text[:space]
	l.text = l.text[space+1:]
	return []label{first, l.within(room)}
}
