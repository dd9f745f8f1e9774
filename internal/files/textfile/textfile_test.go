package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "delay 2µs\nrate 1G\n"
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(clean)
		return text
	}
	for name, c := range map[string]struct{ content, want string }{
		"CRLF":                   {strings.ReplaceAll(clean, "\n", "\r\n"), clean},
		"CR":                     {strings.ReplaceAll(clean, "\n", "\r"), clean},
		"byte-order mark":        {"\ufeff" + clean, clean},
		"UTF-16":                 {utf16(unicode.LittleEndian, unicode.UseBOM), clean},
		"UTF-16 with no BOM":     {utf16(unicode.BigEndian, unicode.IgnoreBOM), clean},
		"Windows-1252":           {strings.ReplaceAll(clean, "µ", "\xb5"), clean},
		"no-break spaces":        {strings.ReplaceAll(clean, " ", "\u00a0"), clean},
		"gzip":                   {zipped(utf16(unicode.BigEndian, unicode.UseBOM)), clean},
		"bash":                   {"\x1b[32mme@box\x1b[0m:~/sim$ cat f\n" + clean + "me@box:~/sim$ ", "\n" + clean},
		"root":                   {"[root@n1 ~]# cat f\n" + clean + "[root@n1 ~]#\n", "\n" + clean},
		"PowerShell":             {"PS C:\\sim> type f\r\n" + clean, "\n" + clean},
		"Markdown":               {"```yaml\n" + clean + "```\n", "\n" + clean},
		"a switch's pager":       {strings.Replace(clean, "\n", "\n --More-- \b\b   \b\b", 1), clean},
		"more, before an indent": {"a:\n--More--(9%)  b: 1\n", "a:\n  b: 1\n"},
		"less":                   {"\x1b[?1h\x1b=a\r\n:\x1b[K\r\x1b[Kb\r\n\x1b[7m(END)\x1b[27m\r\x1b[K\x1b>", "a\nb\n"},
		"tput sgr0":              {clean + "\x1b(B\x1b[m", clean},
		"a window's title":       {"\x1b]0;box\x1b\\" + clean, clean},
		"telnet":                 {strings.ReplaceAll(clean, "\n", "\r\x00\r\n"), clean},
		"a pager's word stays":   {"note: --More--\n", "note: --More--\n"},
		"a comment stays":        {"# me@box\n" + clean, "# me@box\n" + clean},
	} {
		if file, err := Read(saved(t, c.content)); err != nil || file.Text != c.want {
			t.Errorf("%s: %q, %v", name, file.Text, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	if _, err := readAll(saved(t, zipped(strings.Repeat("a", 10_001))), 10_000); !errors.Is(err, errTooLarge) {
		t.Errorf("a gzip bomb: %v", err)
	}
	if _, err := readAll(saved(t, "12345"), 4); !errors.Is(err, errTooLarge) {
		t.Errorf("a large file: %v", err)
	}
	for content, want := range map[string]string{zipped("some text")[:20]: "damaged gzip", "\x7fELF\x02\x00\x00": "not a text file"} {
		if _, err := Read(saved(t, content)); err == nil || !strings.Contains(err.Error(), "input: "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALogIsReadAroundItsHoles(t *testing.T) {
	hole := strings.Repeat("\x00", 4096)
	longHole := strings.Repeat("\x00", 2*pieceSize+1)
	for name, c := range map[string]struct{ content, want string }{
		"at the start":        {hole + "one\ntwo\n", "one\ntwo\n"},
		"between lines":       {"one\n" + hole + "two\n", "one\ntwo\n"},
		"at the end":          {"one\ntwo\n" + hole, "one\ntwo\n"},
		"before a line's end": {"one\x00\r\ntwo\n", "one\ntwo\n"},
		"in a line":           {"first li" + hole + "two\n", "first li\ntwo\n"},
		"longer than a piece": {"one\n" + longHole + "two\n", "one\ntwo\n"},
		"zipped":              {zipped("one\n" + hole + "two\n"), "one\ntwo\n"},
		"UTF-16 has none":     {"o\x00n\x00e\x00\n\x00", "one\n"},
	} {
		file, err := ReadLog(saved(t, c.content))
		var text string
		for piece, pieceErr := range file.Pieces() {
			text += piece.Text
			err = errors.Join(err, pieceErr)
		}
		if err != nil || text != c.want {
			t.Errorf("%s: %.40q, %v", name, text, err)
		}
	}
	if _, err := ReadLog(saved(t, "\x7fELF\x02\x01\x01"+hole)); !IsNotText(err) {
		t.Errorf("a program: %v", err)
	}
}

func TestAnEndlessStreamIsRefused(t *testing.T) {
	if _, err := Read("/dev/urandom"); err == nil || !strings.Contains(err.Error(), errLongPipe.Error()) {
		t.Errorf("got %v", err)
	}
}

func FuzzFromBytes(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("a line\x00\x00another\n\x00"))
	f.Add([]byte("$ cat x\r\na b # c\n$"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, given := range [][]byte{data, []byte(withoutHoles(string(data)))} {
			file, err := FromBytes("f", given)
			if err == nil && (!utf8.ValidString(file.Text) || strings.ContainsAny(file.Text, "\r\x00")) {
				t.Errorf("%q is not clean", file.Text)
			}
		}
	})
}

func TestALineOfTooManyWordsIsNotCutUp(t *testing.T) {
	file := File{Text: strings.Repeat("1 ", 2*mostWords)}
	var words []string
	for line := range file.Lines() {
		words = line.Words
	}
	if len(words) != mostWords+1 || words[mostWords] != file.Text {
		t.Errorf("got %d words", len(words))
	}
}
