package counters

import (
	"encoding/binary"
	"maps"
	"testing"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/device/hoststat"
)

func fecAnswer() []byte {
	counts := func(values ...uint64) (data []byte) {
		for _, value := range values {
			data = binary.NativeEndian.AppendUint64(data, value)
		}
		return data
	}
	statistics := nl.NewRtAttr(unix.NLA_F_NESTED|fecStatistics, nil)
	statistics.AddRtAttr(2, counts(70, 30, 40))
	statistics.AddRtAttr(3, counts(5))
	statistics.AddRtAttr(4, nil)
	return append(make([]byte, nl.SizeofGenlmsg), statistics.Serialize()...)
}

func TestFECTakesTotalsAndLeavesOutWhatADriverLacks(t *testing.T) {
	have := hoststat.Counts{}
	readFEC(fecAnswer(), have)
	if !maps.Equal(have, hoststat.Counts{hoststat.CorrectedBlocks: 70, hoststat.UncorrectableBlocks: 5}) {
		t.Error(have)
	}
}

func TestTheKernelSaysThatLoopbackHasNoFEC(t *testing.T) {
	have := hoststat.Counts{}
	if err := (kernel{}).fec("lo", have); !isAbsent(err) || len(have) > 0 {
		t.Errorf("%v, %v", have, err)
	}
	if err := (kernel{}).addresses("lo", have); err != nil || have[hoststat.AddressPrefix+"127.0.0.1"] != 1 {
		t.Errorf("%v, %v", have, err)
	}
}

func FuzzFEC(f *testing.F) {
	f.Add(fecAnswer())
	f.Fuzz(func(t *testing.T, answer []byte) {
		have := hoststat.Counts{}
		if readFEC(answer, have); len(have) > len(fecAttributes) {
			t.Error(have)
		}
	})
}
