package sim

import (
	"reflect"
	"testing"
)

func TestPackingKeepsEveryCounter(t *testing.T) {
	var given Counters
	for i, fields := 0, reflect.ValueOf(&given).Elem(); i < fields.NumField(); i++ {
		if field := fields.Field(i); field.Kind() == reflect.Bool {
			field.SetBool(i%2 == 0)
		} else {
			field.SetInt(int64(i+1) << (field.Type().Bits() - 7))
		}
	}
	packed, _ := given.pack(nil)
	if back, rest := unpackCounters(packed); back != given || len(rest) > 0 {
		t.Errorf("%+v came back as %+v", given, back)
	}
}
