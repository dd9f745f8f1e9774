package jsonstream

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

const sample = "{master:0}\ntitle\n{\"a\": 18446744073709551615}\nmore\n [{\"b\": \"c\"}]\n{\"d\": ?}\n"

func TestEach(t *testing.T) {
	var trees []any
	err := Each(textfile.File{Name: "f", Text: sample}, func(tree any) error {
		trees = append(trees, tree)
		return nil
	})
	if have := fmt.Sprint(trees, err); !strings.HasPrefix(have, "[map[a:18446744073709551615] [map[b:c]]] f:6: not valid") {
		t.Error(have)
	}
}

func FuzzEach(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		err := Each(textfile.File{Name: "f", Text: text}, func(any) error { return nil })
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
