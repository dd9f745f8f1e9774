package joblist

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/files/textfile"
)

var (
	firstKey = regexp.MustCompile(`(?m)^\s*JobId=\d`)
	// jobName is free text, which may look like keys.
	jobName = regexp.MustCompile(` (?:Job)?Name=(.*?)(?: UserId=|$)`)
)

// readRecords reads scontrol show job, with or without --oneliner. Free text such as the command comes after the keys
// that matter, so the first of each is taken.
func readRecords(file textfile.File) (entries []entry, err error) {
	var records []map[string]string
	var lines []int
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		line = strings.TrimSpace(line)
		if firstKey.MatchString(line) {
			records = append(records, map[string]string{})
			lines = append(lines, number)
			if name := jobName.FindStringSubmatch(line); name != nil {
				records[len(records)-1]["JobName"] = name[1]
				line = strings.Replace(line, "Name="+name[1], "", 1)
			}
		}
		for word := range strings.FieldsSeq(line) {
			key, value, isKey := strings.Cut(word, "=")
			if !isKey || records == nil {
				continue
			}
			if _, isKnown := records[len(records)-1][key]; !isKnown {
				records[len(records)-1][key] = value
			}
		}
	}
	for i, r := range records {
		if _, hasNodes := r["NodeList"]; !hasNodes {
			return nil, file.Errorf(lines[i], "this job has no NodeList; the file is cut short")
		}
		user, _, _ := strings.Cut(r["UserId"], "(")
		entries = append(entries, entry{
			line: lines[i], id: taskID(r["JobId"], r["ArrayJobId"], r["ArrayTaskId"]), alias: r["JobId"],
			name: r["JobName"], user: user,
			state: r["JobState"], start: r["StartTime"], end: r["EndTime"], nodes: r["NodeList"],
		})
	}
	return entries, nil
}

func isJSON(file textfile.File) bool { return strings.HasPrefix(strings.TrimSpace(file.Text), "{") }

// scalar is a value that Slurm's releases write in several ways: bare, as a list of flags, or as {set, number}.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if flags, isList := value.([]any); isList && len(flags) > 0 {
		value = flags[0]
	}
	if wrapped, isObject := value.(map[string]any); isObject && wrapped["set"] == true {
		value = wrapped["number"]
	}
	switch value := value.(type) {
	case string:
		*s = scalar(value)
	case float64:
		*s = scalar(strconv.FormatFloat(value, 'f', -1, 64))
	}
	return nil
}

// readJSON reads squeue --json and scontrol show job --json.
func readJSON(file textfile.File) (entries []entry, err error) {
	var document struct {
		Jobs []map[string]scalar `json:"jobs"`
	}
	err = json.Unmarshal([]byte(file.Text), &document)
	if bad, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		before := file.Text[:min(int(bad.Offset), len(file.Text))]
		return nil, file.Errorf(1+strings.Count(strings.TrimSpace(before), "\n"), "not valid JSON: %v", bad)
	}
	const expected = "not the output of squeue --json, whose jobs have a job_id and a job_state"
	if err != nil || document.Jobs == nil {
		return nil, file.Errorf(1, expected)
	}
	for _, j := range document.Jobs {
		field := func(key string) string { return string(j[key]) }
		if field("job_id") == "" || field("job_state") == "" {
			return nil, file.Errorf(1, expected)
		}
		entries = append(entries, entry{
			id: taskID(field("job_id"), field("array_job_id"), field("array_task_id")), alias: field("job_id"),
			name: field("name"), user: field("user_name"),
			state: field("job_state"), start: field("start_time"), end: field("end_time"), nodes: field("nodes"),
		})
	}
	return entries, nil
}
