package drift

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/check"
	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/files/wording"
)

// mostChanges are told of one reading.
const mostChanges = 5

// describe goes by meanings, and by the texts' own keys if no meaning has changed or they cannot be understood.
func describe(before, after textfile.File, hardware site.Value[*chip.Chip]) (changes []string) {
	a := deviceIn(before, hardware)
	b := deviceIn(after, hardware)
	if a != nil && b != nil {
		changes = inWords(check.Differences(a, b))
	}
	if changes == nil {
		changes = changedKeys(keysOf(before.Text), keysOf(after.Text))
	}
	return abridge(changes)
}

func abridge(changes []string) []string {
	if more := len(changes) - (mostChanges - 1); more > 1 {
		changes = append(changes[:mostChanges-1], fmt.Sprintf("%d more settings changed.", more))
	}
	return changes
}

func deviceIn(file textfile.File, hardware site.Value[*chip.Chip]) *site.Device {
	read, err := sitefiles.ReadTexts(".", []textfile.File{file}, hardware)
	if err != nil {
		return nil
	}
	if i := slices.IndexFunc(read.Devices, isConfigured); i >= 0 {
		return read.Devices[i]
	}
	return nil
}

func isConfigured(d *site.Device) bool { return d.System != "" }

// inWords has one sentence for all the ports that changed alike.
func inWords(differences []check.Difference) (sentences []string) {
	alike := map[check.Difference][]string{}
	var firsts []check.Difference
	for _, d := range differences {
		if max(d.A, d.B) == "off" && min(d.A, d.B) == "not set" { // which come to the same
			continue
		}
		key := check.Difference{What: d.What, A: d.A, B: d.B}
		if alike[key] == nil {
			firsts = append(firsts, d)
		}
		alike[key] = append(alike[key], d.Port)
	}
	for _, d := range firsts {
		text := d.What
		if d.Port != "" {
			text += " on port " + wording.FirstFew(alike[check.Difference{What: d.What, A: d.A, B: d.B}], 1)
			text = strings.Replace(text, "The port on port", "Port", 1)
		}
		text += fmt.Sprintf(" changed from “%s” to “%s”", d.A, d.B)
		if d.Key != "" {
			text += "; see " + d.Key
		}
		sentences = append(sentences, text+".")
	}
	return sentences
}

// keysOf has the fields of JSON by their paths, and the lines of other text by all but their last word.
func keysOf(text string) map[string]string {
	keys := map[string]string{}
	if json.Valid([]byte(text)) {
		addFields(keys, "", json.RawMessage(text))
		return keys
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		end := strings.LastIndexAny(line, ":= ")
		keys[line[:max(0, end)]] = line[end+1:]
	}
	return keys
}

func addFields(keys map[string]string, path string, value json.RawMessage) {
	const longestPath = 200 // which also ends nesting without end
	var fields map[string]json.RawMessage
	if len(path) > longestPath || json.Unmarshal(value, &fields) != nil {
		keys[strings.TrimSpace(path)] = strings.Trim(string(value), `"`)
	}
	for name, field := range fields {
		addFields(keys, path+" "+name, field)
	}
}

func changedKeys(before, after map[string]string) (changes []string) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	show := func(value string) string { return problem.Clip(cmp.Or(value, "not set")) }
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if before[key] != after[key] {
			sentence := fmt.Sprintf("%.200s changed from “%s” to “%s”.", cmp.Or(key, "A line"), show(before[key]),
				show(after[key]))
			changes = append(changes, sentence)
		}
	}
	return changes
}
