package plot

import (
	"math"
	"strconv"
	"strings"
)

// Unit is what the values on an axis count. It ends the name of their column in CSV.
type Unit string

// The units.
const (
	Count       Unit = ""
	Nanoseconds Unit = "ns"
	Bytes       Unit = "bytes"
	Bps         Unit = "bps"
	PerSecond   Unit = "per_s"
	GBps        Unit = "gbytes_per_s"
	Ratio       Unit = "ratio"
	Share       Unit = "share"  // of 1
	Change      Unit = "change" // a share of what it was, with its sign
)

// multiples has, for each unit, names that are each a thousand of the one before.
var multiples = map[Unit][]string{
	Count:       {"", "thousand", "million", "billion"},
	Nanoseconds: {"ns", "µs", "ms", "s"},
	Bytes:       {"B", "KB", "MB", "GB", "TB"},
	Bps:         {"bps", "Kbps", "Mbps", "Gbps", "Tbps", "Pbps"},
	PerSecond:   {"per s", "thousand per s", "million per s"},
	GBps:        {"GB/s"},
}

// multipleFor is the multiple in which a value has at most three digits before the point.
func (u Unit) multipleFor(value float64) (name string, size float64) {
	if u == Share || u == Change {
		return "%", 0.01
	}
	size = 1
	for i, multiple := range multiples[u] {
		if i > 0 && math.Abs(value) < 999.5*size {
			break
		}
		name = multiple
		size = math.Pow(1000, float64(i))
	}
	return name, size
}

// Text is a value with its unit, to three digits.
func (u Unit) Text(value float64) string { return u.text(value, 3) }

func (u Unit) text(value float64, digits int) string {
	name, size := u.multipleFor(value)
	if name == "%" {
		return plain(value/size, digits) + name
	}
	return strings.TrimSpace(plain(value/size, digits) + " " + name)
}

// Instant is a time, with the digits that tell it from another that is a step away.
func Instant(ns, step float64) string {
	if ns == 0 {
		return "0"
	}
	digits := 1 + math.Ceil(math.Log10(math.Abs(ns)/max(step, 1e-3)+1))
	return Nanoseconds.text(ns, int(max(3, min(12, digits))))
}

// significant rounds a value to some digits.
func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', digits-1, 64), 64) // it was just printed
	return rounded
}

func plain(value float64, digits int) string {
	return strings.Replace(strconv.FormatFloat(significant(value, digits), 'f', -1, 64), "-", "−", 1)
}

// roundStep is the least of 1, 2, 5, 10, 20 and so on that is not below a value.
func roundStep(value float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*decade >= value {
			return factor * decade
		}
	}
	return 10 * decade
}
