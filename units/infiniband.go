package units

import (
	"slices"
	"strconv"
	"strings"
)

// laneRates are InfiniBand's data rates, after coding. FDR is 14.0625 Gb/s under 64b/66b.
var laneRates = map[string]Rate{
	"SDR": 2 * Gbps, "DDR": 4 * Gbps, "QDR": 8 * Gbps, "FDR10": 10 * Gbps, "FDR": 13_636_363_636,
	"EDR": 25 * Gbps, "HDR": 50 * Gbps, "NDR": 100 * Gbps, "XDR": 200 * Gbps,
}

// infiniBandRate reads a link such as 4xEDR. A speed alone has four lanes.
func infiniBandRate(text string) (Rate, bool) {
	text = strings.ToUpper(strings.ReplaceAll(text, " ", ""))
	if lane, ok := laneRates[text]; ok {
		return 4 * lane, true
	}
	lanes, speed, _ := strings.Cut(text, "X")
	width, _ := strconv.Atoi(lanes)
	lane, ok := laneRates[speed]
	return Rate(width) * lane, ok && slices.Contains([]int{1, 2, 4, 8, 12}, width)
}
