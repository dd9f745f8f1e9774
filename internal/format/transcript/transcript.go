// Package transcript divides a terminal's log, or the replies that pdsh gathers, into each device's answers.
package transcript

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
)

// Answer is what one device printed between two prompts or dates. The file need not say which, why or when.
type Answer struct {
	textfile.File
	Device, Command string
	At              time.Time // of the last date before it, or else the first after

	lines []int // in the whole file, of each of its own
}

// Line turns a line of the answer into one of the file.
func (a *Answer) Line(number int) int { return a.lines[min(number, len(a.lines))-1] }

// Locate turns a line of the answer, in an error, into one of the file.
func (a *Answer) Locate(err error) error {
	if p, ok := errors.AsType[*problem.Problem](err); ok && p.Line > 0 && len(a.lines) > 0 {
		p.Line = a.Line(p.Line)
	}
	return err
}

type line struct {
	number int
	text   string
}

type splitter struct {
	name            string
	device, command string
	pending         []line
	dates           map[string]time.Time // by device; empty for all
	firstDate       time.Time
	answers         []Answer
}

var (
	// commented is a root prompt, or a script's heading.
	commented = regexp.MustCompile(`^(?:#+|\++) (?:cmd: )?((?:sudo |ssh \S+ )*(?:ethtool|rdma|show|date|sluice)\b.*)`)
	remote    = regexp.MustCompile(`^ssh (?:-[tTqn] |-[lipoJ] ?\S+ )*(?:\S+@)?(\w[\w.-]*) +(\S.*)`)
	// switchPrompt is that of EOS and NX-OS, before a command that reads, or that prepares for one.
	switchPrompt = regexp.MustCompile(
		`^([A-Za-z][\w.-]*)(?:\([^)]*\))*[#>] *((?:sho?w?|term\w*|en\w*|exit|bash|date)(?: .*)?)?$`)
	// switchError is how EOS and NX-OS refuse a command. It is not the prompt of zsh.
	switchError = regexp.MustCompile(`^% [A-Z][a-z]+ `)
	// quotedCommand is how NX-OS's show tech-support heads each command's output.
	quotedCommand = regexp.MustCompile("^`(show [^`]*)`$")
	replier       = regexp.MustCompile(`^([\w.-]+):(?: |$)`)
)

// longestTyped keeps dumps on one line away from the patterns.
const longestTyped = 1024

// Split also gives the first date in the file, which may have nothing else.
func Split(file textfile.File) (answers []Answer, date time.Time) {
	s := splitter{name: file.Name, dates: map[string]time.Time{}}
	number := 0
	prompted := ""
	for text := range strings.Lines(cmp.Or(file.Session, file.Text)) {
		number++
		text = strings.TrimRight(text, " \t\n")
		if prompt, ok := promptOf(text); ok {
			s.flush()
			prompted = cmp.Or(prompt.Host, prompted)
			s.device = prompted
			s.command = prompt.Command
			if match := remote.FindStringSubmatch(s.command); match != nil {
				s.device = match[1]
				s.command = strings.Trim(match[2], `"'`)
			}
		} else if !strings.HasPrefix(text, "```") {
			s.pending = append(s.pending, line{number, text})
		}
	}
	s.flush()
	for i := range s.answers {
		if s.answers[i].At.IsZero() {
			s.answers[i].At = s.firstDate
		}
	}
	return s.answers, s.firstDate
}

func promptOf(text string) (textfile.Prompt, bool) {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > longestTyped || text[0] == '"' || switchError.MatchString(text) {
		return textfile.Prompt{}, false
	}
	if match := commented.FindStringSubmatch(text); match != nil {
		return textfile.Prompt{Command: match[1]}, true
	}
	if match := quotedCommand.FindStringSubmatch(text); match != nil {
		return textfile.Prompt{Command: match[1]}, true
	}
	if prompt, ok := textfile.ParsePrompt(text); ok {
		return prompt, true
	}
	if strings.ContainsAny(text, "#>") {
		if match := switchPrompt.FindStringSubmatch(text); match != nil {
			return textfile.Prompt{Host: match[1], Command: match[2]}, true
		}
	}
	return textfile.Prompt{}, false
}

func (s *splitter) flush() {
	lines := s.pending
	s.pending = nil
	if !isFannedOut(lines) {
		s.add(s.device, "", lines)
		return
	}
	var devices []string
	replies := map[string][]line{}
	for _, l := range lines {
		match := replier.FindStringSubmatch(l.text)
		if match == nil {
			s.takeDate("", l.text)
			continue
		}
		if replies[match[1]] == nil {
			devices = append(devices, match[1])
		}
		replies[match[1]] = append(replies[match[1]], line{l.number, l.text[len(match[0]):]})
	}
	for _, device := range devices {
		s.add(device, device, replies[device])
	}
}

// isFannedOut reports whether most lines are a name, a colon, and several words or some markup. A statistic has only
// one word there.
func isFannedOut(lines []line) bool {
	replies := 0
	others := 0
	for _, l := range lines {
		name, rest, _ := strings.Cut(l.text, ": ")
		if strings.ContainsAny(strings.TrimSpace(rest), " ={}[]<") && replier.MatchString(name+":") {
			replies++
		} else if l.text != "" {
			others++
		}
	}
	return replies > others
}

func (s *splitter) takeDate(whose, text string) bool {
	date, ok := parseDate(text, strings.Contains(s.command, "date") || s.command == "")
	if ok {
		s.dates[whose] = date
		if s.firstDate.IsZero() {
			s.firstDate = date
		}
	}
	return ok
}

// add makes an answer of the lines between each two dates.
func (s *splitter) add(device, clock string, lines []line) {
	var text strings.Builder
	var numbers []int
	end := func(at time.Time) {
		if strings.TrimSpace(text.String()) != "" {
			s.answers = append(s.answers,
				Answer{textfile.File{Name: s.name, Text: text.String()}, device, s.command, at, numbers})
		}
		text.Reset()
		numbers = nil
	}
	now := func() time.Time { return cmp.Or(s.dates[clock], s.dates[""]) }
	for _, l := range lines {
		before := now()
		if s.takeDate(clock, l.text) {
			end(before)
		} else {
			text.WriteString(l.text + "\n")
			numbers = append(numbers, l.number)
		}
	}
	end(now())
}
