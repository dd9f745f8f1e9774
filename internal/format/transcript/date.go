package transcript

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// layouts are those of date in English and C locales, and with -R, -I and --rfc-3339; and of show clock on EOS
// and NX-OS, and show system uptime on Junos.
var layouts = []string{
	"Mon Jan 2 15:04:05 -07 2006",
	"Mon Jan 2 15:04:05 -0700 2006",
	"Mon Jan 2 15:04:05 MST 2006",
	"Mon Jan 2 03:04:05 PM MST 2006",
	"Mon 2 Jan 2006 03:04:05 PM MST",
	"Mon 2 Jan 2006 15:04:05 MST",
	"Mon 2 Jan 15:04:05 MST 2006",
	"Mon, 2 Jan 2006 15:04:05 -0700",
	time.RFC3339,
	"2006-01-02T15:04:05-0700",
	"2006-01-02 15:04:05Z07:00",
	time.DateTime,
	"Mon Jan 2 15:04:05 2006",
	"15:04:05 MST Mon Jan 2 2006",
	"Current time: 2006-01-02 15:04:05 MST",
}

// hoursEast has the zones whose abbreviations are common and mean one thing. Another is taken for UTC, which keeps
// the time between two readings right.
var hoursEast = map[string]int{
	"WEST": 1,
	"BST":  1,
	"CET":  1,
	"CEST": 2,
	"EET":  2,
	"EEST": 3,
	"MSK":  3,
	"HKT":  8,
	"JST":  9,
	"KST":  9,
	"AEST": 10,
	"AEDT": 11,
	"EDT":  -4,
	"EST":  -5,
	"CDT":  -5,
	"MDT":  -6,
	"MST":  -7,
	"PDT":  -7,
	"PST":  -8,
}

var sinceEpoch = regexp.MustCompile(`^([12]\d{9})(?:[.,]?(\d{3}|\d{6}|\d{9}))?$`)

func parseDate(text string, mayBeNumber bool) (time.Time, bool) {
	const shortest, longest = 10, 48
	text = strings.TrimSpace(text)
	if len(text) < shortest || len(text) > longest {
		return time.Time{}, false
	}
	if strings.Count(text, ":") < 2 {
		match := sinceEpoch.FindStringSubmatch(text)
		if match == nil || !mayBeNumber {
			return time.Time{}, false
		}
		// it has 19 digits, and begins with 1 or 2
		ns, _ := strconv.ParseInt(match[1]+(match[2] + "000000000")[:9], 10, 64)
		return time.Unix(0, ns).UTC(), true
	}
	text = strings.Join(strings.Fields(text), " ")
	for _, layout := range layouts {
		date, err := time.ParseInLocation(layout, text, time.UTC)
		if err != nil || date.Year() < 1971 || date.Year() > 2200 {
			continue
		}
		if zone, offset := date.Zone(); offset == 0 {
			date = date.Add(-time.Duration(hoursEast[zone]) * time.Hour)
		}
		return date.UTC(), true
	}
	return time.Time{}, false
}
