package textfile

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/internal/files/problem"
)

// NotText is the cause given for a binary file.
const NotText = "not a text file"

var errNotText = errors.New(NotText)

// IsNotText reports whether a file was refused for being binary.
func IsNotText(err error) bool {
	p, isProblem := errors.AsType[*problem.Problem](err)
	return isProblem && p.Cause == NotText
}

// FromBytes cleans text that is already in memory.
func FromBytes(name string, data []byte) (File, error) { return clean(name, string(data)) }

func clean(name, data string) (File, error) {
	if enc := encodingOf(data); enc != nil {
		var err error
		if data, err = enc.NewDecoder().String(data); err != nil {
			return File{}, problem.At(name, 0, "%v: %v", errNotText, err)
		}
	}
	text := strings.TrimRight(data, "\x1a")         // the end-of-file mark of DOS tools
	text = strings.ReplaceAll(text, "\r\x00", "\r") // as telnet sends a carriage return
	if strings.ContainsRune(text, 0) {
		return File{}, problem.At(name, 0, "%v", errNotText)
	}
	if strings.Contains(text, "\r\x1b[K") {
		text = erased.ReplaceAllString(text, "")
	}
	for _, r := range replacements {
		text = strings.ReplaceAll(text, r[0], r[1])
	}
	if strings.ContainsRune(text, '\x1b') {
		text = escape.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "--More--") || strings.Contains(text, "---(more") {
		text = pager.ReplaceAllString(text, "")
	}
	return File{Name: name, Text: withoutPrompts(text), Session: text}, nil
}

// erased matches what a terminal no longer shows once the cursor has gone back and cleared the line, such as the prompt
// of less.
var erased = regexp.MustCompile(`[^\r\n]*\r\x1b\[K`)

// escape matches a terminal's commands: colours and moves, a window's title, a character set, and the keypad's modes.
var escape = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\x1b\n]*(\a|\x1b\\)|[()][0B]|[=>78])`)

// pager matches what a pager prints at the foot of a screen, and the backspaces that rub it out.
var pager = regexp.MustCompile(`(?m)^( --More-- ?|--More--|---\(more( \d+%)?\)---)(\(\d+%\))?( ?\x08+ +\x08+|\x08*)`)

// replacements undo other systems' line ends, and the invisible characters that web pages add.
var replacements = [][2]string{
	{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"},
	{"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}, {"\u202f", " "},
}

// encodingOf returns nil for UTF-8.
func encodingOf(data string) encoding.Encoding {
	switch {
	case strings.HasPrefix(data, "\xff\xfe"), len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case strings.HasPrefix(data, "\xfe\xff"), len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.ValidString(data):
		return charmap.Windows1252
	}
	return nil
}

// prompt matches "$ cat f", "user@host:~$ cat f", "[user@host dir]# cat f", "PS C:\> type f" and the
// fence of a Markdown code block.
var prompt = regexp.MustCompile(
	"^(\\(\\S+\\) )?([$%❯➜]( .*)?|" +
		"\\[?[\\w.-]+@[\\w.-]+([: ][^$#%,]*)?[$#%>]( .*)?|" +
		"(PS )?[A-Z]:\\\\[^>]*>.*|```\\w*)\\s*$")

// withoutPrompts blanks prompt lines at the start and the end, so that line numbers stay.
func withoutPrompts(text string) string {
	isPadding := func(line string) bool {
		return strings.TrimSpace(line) == "" || len(line) < 1024 && prompt.MatchString(line)
	}
	body := text
	skipped := 0
	for body != "" {
		line, rest, _ := strings.Cut(body, "\n")
		if !isPadding(line) {
			break
		}
		body = rest
		skipped++
	}
	for body != "" {
		start := strings.LastIndexByte(strings.TrimSuffix(body, "\n"), '\n') + 1
		if !isPadding(strings.TrimSuffix(body[start:], "\n")) {
			break
		}
		body = body[:start]
	}
	return strings.Repeat("\n", skipped) + body
}
