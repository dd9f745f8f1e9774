package collect

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/hoststat"
	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/countersdb"
	"github.com/sluice/sluice/internal/format/ethtool"
	"github.com/sluice/sluice/internal/format/ibperf"
	"github.com/sluice/sluice/internal/format/nicctl"
	"github.com/sluice/sluice/internal/format/promtext"
	"github.com/sluice/sluice/internal/format/rdmastat"
	"github.com/sluice/sluice/internal/format/sonicshow"
	"github.com/sluice/sluice/internal/format/transcript"
)

// stamp is when something was read. Its zero value is not known.
type stamp struct {
	at         telemetry.Instant
	byFileTime bool
}

// or prefers a time that was written down, and then the earlier.
func (s stamp) or(other stamp) stamp {
	isSurer := s.byFileTime && !other.byFileTime
	isEarlier := s.byFileTime == other.byFileTime && other.at < s.at
	if s.at == 0 || other.at != 0 && (isSurer || isEarlier) {
		return other
	}
	return s
}

// saved is one answer in a file, in whichever formats it turned out to be.
type saved struct {
	path   string
	device string            // as a prompt gives it
	at     telemetry.Instant // zero unless the file says

	hidesZeros     bool
	isOneOfSeveral bool // of the switches in its answer, so that the file's name is not its own

	host   *hoststat.Host
	dump   *countersdb.Dump
	shown  *countersdb.DB
	vendor *switchstat.Switch // of a switch that is not SONiC
	report ibperf.Report
}

func (s *saved) isOfSwitch() bool {
	return !s.dump.IsEmpty() || !s.shown.IsEmpty() || s.dump.Nameless || !s.vendor.IsEmpty()
}

func (s *saved) isOfSubnet() bool {
	return len(s.report.Ports)+len(s.report.Sweeps)+s.report.Unplaced > 0
}

// readSaved also gives the first date in the file. With an error it still has the answers that could be read.
func readSaved(file textfile.File) (all []*saved, date time.Time, err error) {
	if path := filepath.ToSlash(file.Name); rdmastat.SysfsPath.MatchString(path) { // of a copied tree
		file.Text = rdmastat.SysfsPath.FindString(path) + ":" + strings.TrimSpace(file.Text)
		file.Session = ""
	}
	const perLine = 200 // where each answer has only a prompt and a line
	const perWord = 16
	if err := file.CheckMemory(file.LinesNeed(perLine), file.ValuesNeed(" \t", perWord)); err != nil {
		return nil, date, err
	}
	answers, date := transcript.Split(file)
	for _, answer := range answers {
		ofVendors, failure := readVendors(answer)
		if failure != nil || ofVendors != nil {
			all = append(all, ofVendors...)
			err = cmp.Or(err, answer.Locate(failure))
			continue
		}
		s, failure := readAnswer(answer)
		switch {
		case failure != nil:
			err = cmp.Or(err, answer.Locate(failure))
		case !s.host.IsEmpty() || s.isOfSwitch() || s.isOfSubnet():
			all = append(all, s)
		case asksForCounters.MatchString(answer.Command):
			cause := file.Errorf(1, "what %s printed has no counters that Sluice knows", problem.Clip(answer.Command))
			err = cmp.Or(err, answer.Locate(cause))
		}
	}
	return all, date, err
}

func emptySaved(answer transcript.Answer) *saved {
	s := &saved{
		path:       answer.Name,
		device:     answer.Device,
		hidesZeros: ethtool.HidesZeros(answer.Command),
		host:       &hoststat.Host{},
		dump:       &countersdb.Dump{},
		shown:      &countersdb.DB{},
		vendor:     &switchstat.Switch{},
	}
	if !answer.At.IsZero() {
		s.at = instantOf(answer.At)
	}
	return s
}

func readAnswer(answer transcript.Answer) (s *saved, err error) {
	s = emptySaved(answer)
	port := cmp.Or(countersdb.PortIn(answer.Command), countersdb.PortIn(filepath.Base(answer.Name)))
	if s.dump, err = countersdb.ReadDump(answer.File, port); err != nil {
		return nil, err
	}
	if !s.dump.At.IsZero() {
		s.at = instantOf(s.dump.At)
	}
	if s.shown, err = sonicshow.Read(answer.File); err != nil {
		return nil, err
	}
	if s.report, err = ibperf.Read(answer.File); err != nil {
		return nil, err
	}
	if s.host, err = promtext.ReadHost(answer.File); err != nil {
		return nil, err
	}
	s.at = cmp.Or(s.host.ReadAt, s.at)
	nics, err := ethtool.Read(answer.File, cmp.Or(ethtool.Interface(answer.Command), sitefiles.Interface(answer.Name)))
	if err != nil {
		return nil, err
	}
	s.host.Merge(&hoststat.Host{NICs: nics})
	return s, cmp.Or(nicctl.Read(answer.File, s.host), rdmastat.Read(answer.File, s.host))
}
