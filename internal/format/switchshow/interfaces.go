package switchshow

import (
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
)

var (
	// interfaceTitle begins a port in EOS's show interfaces, which has the line protocol, and in NX-OS's.
	interfaceTitle = regexp.MustCompile(
		`^([A-Za-z][\w/.:-]*) is (up|down|administratively down)(?: \(([^)]*)\))?(?:, line protocol is (\w+))?`)
	// countedPhrase is such as "0 input errors". A word that begins with a digit starts the next.
	countedPhrase = regexp.MustCompile(`(?:^| )(\d\S*)((?: [A-Za-z][\w/-]*)+)`)
	duplexLine    = regexp.MustCompile(`(?i)^(?:full|half|auto)-duplex, ([^,]+)`)
	codewords     = regexp.MustCompile(`^(FEC (?:un)?corrected codewords) (\S+)`)
	lonePort      = regexp.MustCompile(`^Ethernet\d[\d/]*$`)
)

// readInterfaces takes the text of show interfaces from EOS and NX-OS, and of EOS's show interfaces phy detail.
func (r *reader) readInterfaces() {
	if !r.mentions("packets input", "input packets", "corrected codewords") {
		return
	}
	var vendor *switchstat.Vendor
	var at switchstat.Place
	var phy string // the port of show interfaces phy detail
	for line := range r.lines {
		title := interfaceTitle.FindStringSubmatch(line)
		fec := codewords.FindStringSubmatch(line)
		switch {
		case title != nil:
			at = switchstat.Whole(title[1])
			vendor = r.takeTitle(at, title[2], title[3], title[4])
		case lonePort.MatchString(line):
			phy = line
			vendor = nil
		case fec != nil:
			r.check(r.counters.Add(switchstat.EOS, switchstat.Whole(phy), fec[1], fec[2])) // a port may have several PHYs
		case isRule(line) || strings.HasPrefix(line, "Port ") && !strings.HasPrefix(line, "Port mode"):
			vendor = nil // the next command's table
		case vendor != nil:
			r.readInterfaceLine(vendor, at, line)
		}
	}
}

// takeTitle tells the vendor by the line protocol. NX-OS gives that too for VLANs, but words its packets otherwise.
func (r *reader) takeTitle(at switchstat.Place, state, reason, protocol string) *switchstat.Vendor {
	vendor := switchstat.NXOS
	if protocol != "" && !r.mentions(" input packets  ") {
		vendor = switchstat.EOS
	}
	admin := "up"
	if strings.HasPrefix(state, "admin") || strings.HasPrefix(reason, "Admin") {
		admin = "down"
	}
	if protocol != "" {
		state = protocol
	}
	r.set(vendor, at, switchstat.OperState, state)
	r.set(vendor, at, switchstat.AdminState, admin)
	return vendor
}

func (r *reader) readInterfaceLine(vendor *switchstat.Vendor, at switchstat.Place, line string) {
	if duplex := duplexLine.FindStringSubmatch(line); duplex != nil {
		r.set(vendor, at, switchstat.Speed, duplex[1])
	}
	if state, isState := strings.CutPrefix(line, "admin state is "); isState {
		state, _, _ = strings.Cut(state, ",")
		r.set(vendor, at, switchstat.AdminState, state)
	}
	if strings.Contains(line, switchstat.LinkPauseIsOn) {
		r.set(vendor, at, switchstat.LinkPauseIsOn, "1")
	}
	if line[0] < '0' || line[0] > '9' {
		return
	}
	for _, phrase := range countedPhrase.FindAllStringSubmatch(line, -1) {
		name := strings.TrimSuffix(phrase[2][1:], " since last clear")
		switch {
		case name == "bytes" && strings.Contains(line, "input"):
			name = "input bytes"
		case name == "bytes" && strings.Contains(line, "output"):
			name = "output bytes"
		case name == "CRC/FCS": // of older releases of NX-OS
			name = "CRC"
		}
		r.set(vendor, at, name, phrase[1])
	}
}
