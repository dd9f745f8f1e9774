package counters

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/telemetry"
)

// driver is what sysfs does not have.
type driver interface {
	// address is an interface's own, by which that of a copied tree is told from this machine's of the same name.
	address(name string) string
	countStatistics(name string) (int, error)
	// These fail if there are no longer so many.
	eachName(name string, count int, take func(index int, statistic []byte)) error
	eachValue(name string, count int, take func(index int, value uint64)) error
	fec(name string, into hoststat.Counts) error
	addresses(name string, into hoststat.Counts) error
	pause(name string, into hoststat.Counts) error
	dcb(name string, into hoststat.Counts) error
}

func (p *Part) ask(f *folder, name, what string, into hoststat.Counts, read func(string, hoststat.Counts) error) {
	if address := f.text("address"); address == "" || address != p.driver.address(name) {
		return
	}
	if err := read(name, into); err != nil && !isAbsent(err) {
		f.err = cmp.Or(f.err, fmt.Errorf("%s: %w", what, err))
	}
}

func (p *Part) readInterface(name string) (found finding, err error) {
	const isUp = 1 // in the flags
	f := folder{sysfs: p.sysfs, path: "class/net/" + name}
	counts := found.NIC(name)
	if flags, known := f.number("flags"); known {
		state := f.text("operstate")
		counts[hoststat.LinkIsDown] = telemetry.OneIf(flags&isUp != 0 && strings.HasSuffix(state, "down"))
	}
	f.count(counts, hoststat.RateMbps, "speed")
	f.count(counts, hoststat.CarrierDowns, "carrier_down_count")
	p.ask(&f, name, "ethtool -S", counts, p.readStatistics)
	return found, f.err
}

func (p *Part) readSettings(name string) (found finding, err error) {
	f := folder{sysfs: p.sysfs, path: "class/net/" + name}
	counts := found.NIC(name)
	f.count(counts, hoststat.MTU, "mtu")
	for _, group := range []string{"ecn/roce_np/", "ecn/roce_rp/", "ecn/roce_np/enable/", "ecn/roce_rp/enable/"} {
		for _, file := range f.list(group) {
			if file != "enable" {
				f.count(counts, group+file, group+file)
			}
		}
	}
	p.ask(&f, name, "ethtool -a", counts, p.driver.pause)
	p.ask(&f, name, "its addresses", counts, p.driver.addresses)
	p.ask(&f, name, "DCB", counts, p.driver.dcb)
	return found, f.err
}
