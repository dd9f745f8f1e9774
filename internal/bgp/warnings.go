package bgp

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// warningLog passes on the speaker's warnings and GoBGP's, one at a time.
type warningLog struct {
	names map[string]string // of peers, by address
	known map[string]bool   // the standing warnings

	mutex sync.Mutex
	warn  func(string)
}

func newWarningLog(c *Config, warn func(string)) *warningLog {
	l := &warningLog{names: map[string]string{}, warn: warn}
	for _, p := range c.Peers {
		l.names[string(p.Address)] = p.Name
	}
	return l
}

func (l *warningLog) tell(message string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.warn != nil {
		// A peer can put any text into a notification.
		l.warn(strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, message))
	}
}

func (l *warningLog) silence() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.warn = nil
}

// standing takes all that is wrong now, and tells what is new.
func (l *warningLog) standing(warnings []string) {
	now := map[string]bool{}
	for _, message := range warnings {
		if !l.known[message] && !now[message] {
			l.tell(message)
		}
		now[message] = true
	}
	l.known = now
}

func (l *warningLog) forGoBGP() *slog.Logger { return slog.New(goBGPHandler{log: l}) }

// goBGPHandler words GoBGP's warnings, which say why a session failed or an update was refused.
type goBGPHandler struct {
	log   *warningLog
	attrs []slog.Attr
}

func (goBGPHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (h goBGPHandler) WithGroup(string) slog.Handler { return h }

func (h goBGPHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return goBGPHandler{h.log, slices.Concat(h.attrs, attrs)}
}

func (h goBGPHandler) Handle(_ context.Context, record slog.Record) error {
	record = record.Clone()
	record.AddAttrs(h.attrs...)
	message := record.Message
	for attr := range record.Attrs {
		switch value := attr.Value.Resolve().String(); {
		case attr.Key == "Key" && h.log.names[value] != "":
			message = fmt.Sprintf("peer %s: %s", h.log.names[value], message)
		case attr.Key != "Topic" && attr.Key != "State" && value != "" && value != "[]":
			message += fmt.Sprintf(", %s %s", strings.ToLower(attr.Key), value)
		}
	}
	h.log.tell(message)
	return nil
}
