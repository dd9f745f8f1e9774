// Package jsonstream reads the JSON documents that commands print one after another, with other lines between.
package jsonstream

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/files/textfile"
)

var opening = regexp.MustCompile(`(?m)^\s*(\{|\[\s*\{)`)

// junosBanner is the line, such as {master:0}, that Junos prints before each prompt.
var junosBanner = regexp.MustCompile(`^\{[a-z-]+(:\w+)?\}`)

// CheckMemory refuses JSON whose tree would not fit.
func CheckMemory(file textfile.File) error {
	const perValue = 128 // an object of one key takes about 350 bytes, and has three of these characters
	return file.CheckMemory(file.ValuesNeed("{[,:", perValue))
}

// Each hands over every object, or list of objects, that begins a line. Numbers are json.Number. An error of take is
// reported at the document's first line.
func Each(file textfile.File, take func(tree any) error) error {
	lineAt := func(offset int) int { return 1 + strings.Count(file.Text[:min(len(file.Text), offset)], "\n") }
	isChecked := false
	for at := 0; ; {
		start := opening.FindStringSubmatchIndex(file.Text[at:])
		if start == nil {
			return nil
		}
		at += start[2]
		if banner := junosBanner.FindString(file.Text[at:]); banner != "" {
			at += len(banner)
			continue
		}
		if !isChecked {
			if err := CheckMemory(file); err != nil {
				return err
			}
			isChecked = true
		}
		tree, length, err := Decode(strings.TrimRight(file.Text[at:], "\n"))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return file.Errorf(lineAt(at+int(syntax.Offset)-1), "not valid JSON: %v", err)
		} else if err != nil {
			return file.Errorf(strings.Count(file.Text, "\n"), "the JSON is cut short")
		}
		if err := take(tree); err != nil {
			return file.Errorf(lineAt(at), "%v", err)
		}
		at += length
	}
}

// Decode reads the value that a text begins with.
func Decode(text string) (tree any, length int, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err = decoder.Decode(&tree); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return tree, int(decoder.InputOffset()), err
}

// Text is a string or a number as it was written, and empty for anything else.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}

// Objects are those of a list. One that stands alone counts as a list of one, as NX-OS writes it.
func Objects(value any) (all []map[string]any) {
	switch value := value.(type) {
	case map[string]any:
		return append(all, value)
	case []any:
		for _, item := range value {
			all = append(all, Objects(item)...)
		}
	}
	return all
}

// Object is nil unless the value is one.
func Object(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}
