package sitefiles

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/cabling"
	"github.com/sluice/sluice/internal/format/hostqos"
	"github.com/sluice/sluice/internal/format/lldp"
	"github.com/sluice/sluice/internal/format/nccl"
	"github.com/sluice/sluice/internal/format/nvue"
	"github.com/sluice/sluice/internal/format/rdmastat"
	"github.com/sluice/sluice/internal/format/sonic"
)

// entry is a file, and whichever one thing it turned out to be.
type entry struct {
	path string
	root string // the folder that it was found in; empty if it was named itself

	skipped             string
	config              *sonic.Config
	lookup              *sonic.Lookup
	part                site.Part
	isCabling, isOfHost bool
	chip                site.Value[*chip.Chip]
	scenario, waivers   *textfile.File
	subnet              subnetFile
	// log is of nccl-tests. It may show a host's settings too.
	log *textfile.File

	// isJob marks a script of Slurm or a manifest of Kubernetes, which may run on any host.
	isJob bool

	// These are what a device printed of its links. They may stand beside its settings, in a terminal's log.
	tables   []lldp.Table
	adapters []site.Adapter

	// Of a file that was not read:
	about    subject
	hostname string // if it has one
	line     int    // that shows why
	fault    error  // if its format is one that Sluice reads
	// amends says that it has settings which may override those of its device's other files.
	amends bool
	// isFailedDump says that it has only what a command leaves when it fails.
	isFailedDump bool
}

func (e *entry) configures() bool {
	return e.config != nil || e.lookup != nil || len(e.part.Devices)+len(e.part.Cables) > 0 || e.showsLinks()
}

func (e *entry) showsLinks() bool { return len(e.tables)+len(e.adapters) > 0 }

// readAll reads the files in parallel, and returns the error of the first that has one.
func readAll(entries []*entry) error {
	faults := make([]error, len(entries))
	var next atomic.Int64
	var readers sync.WaitGroup
	var ofHosts sync.Map
	for range runtime.GOMAXPROCS(0) {
		readers.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(entries); i = next.Add(1) - 1 {
				faults[i] = entries[i].read(&ofHosts)
			}
		})
	}
	readers.Wait()
	return cmp.Or(faults...)
}

// read finds what a file is, and parses it. It remembers the texts that are of hosts, since thousands of hosts print
// the same.
func (e *entry) read(ofHosts *sync.Map) error {
	if e.root != "" && !isRegular(e.path) {
		if e.skipped == "" {
			e.passOver("not a regular file, or a link to a folder or to nothing")
		}
		return nil
	}
	file, err := nccl.ReadFile(e.path)
	p, isProblem := errors.AsType[*problem.Problem](err)
	if isProblem && e.root != "" && (p.Cause == textfile.NotText || bulkName.MatchString(e.path)) {
		e.passOver(p.Cause)
		e.isFailedDump = p.Cause == textfile.NotText && filepath.Ext(e.path) == ".txt"
		return nil
	}
	if err != nil {
		return err
	}
	if _, seen := ofHosts.Load(file.Session); seen && !IsDocument(e.path) {
		e.part, err = hostqos.Read(file)
		e.keepFault(ofHost, err)
		return nil
	}
	err = e.parse(file)
	if e.isOfHost && e.log == nil && !e.showsLinks() && !e.isJob {
		ofHosts.Store(file.Session, nil)
	}
	return err
}

var (
	// ownKey begins a document of Sluice's own. A containerlab file has a topology too, but is tried first.
	ownKey   = regexp.MustCompile(`(?m)^(?: {0,4}|\{\s*)"?(chip|waivers|topology)"?\s*:\s*($|[#[{&])`)
	counters = regexp.MustCompile(
		`COUNTERS|SAI_\w+_STAT_|PFC_WD_QUEUE_STATS|\bPFC[0-7]\b|[rt]x_(prio\d_|pause|packets|write_requests)`)
	jobMark = regexp.MustCompile(`(?m)^#SBATCH |^\s*"?apiVersion"?:`)
	// complaint is what ssh or a shell prints in place of a NIC's settings.
	complaint = regexp.MustCompile(`(?m)(mlnx_qos|dcb|ethtool): (command )?not found|^ssh: |^Permission denied`)
	// bulkName is that of a file which is no configuration, however large or broken it is.
	bulkName = regexp.MustCompile(`(?i)\.(tar|tgz|zip|pcap|pcapng|iso|img|bin|swi|pdf|log)(\.gz)?$`)
	sysfs    = regexp.MustCompile(`(^|/)class/(infiniband|net)/`)
)

// IsDocument reports whether a file is prose or a template, whatever commands it has.
func IsDocument(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.HasPrefix(name, "readme") ||
		slices.Contains([]string{".md", ".rst", ".html", ".j2", ".jinja", ".tmpl"}, filepath.Ext(name))
}

// keepFault lets the other files be read, whatever is wrong with this one.
func (e *entry) keepFault(about subject, err error) {
	if err != nil {
		e.fail(about, err)
	}
}

// headBytes is how much of a file the patterns above search, so that large files stay cheap to pass over.
const headBytes = 64 << 10

// parse offers a file to each reader in turn.
func (e *entry) parse(file textfile.File) (err error) {
	if e.root != "" && IsDocument(e.path) {
		e.skipped = "a document"
		return nil
	}
	if part, ok, err := hostqos.ReadValue(e.path, file); ok || err != nil {
		e.part = part
		e.keepFault(ofHost, err)
		return nil
	}
	e.adapters = rdmastat.ReadAdapters(file)
	if lldp.Detect(file) {
		if e.tables, err = lldp.Read(file); err != nil {
			e.fail(ofCabling, err)
			return nil
		}
	}
	head := file.Text[:min(len(file.Text), headBytes)]
	switch {
	case e.root != "" && strings.HasPrefix(head, "# "+site.ProofMark):
		e.skipped = "part of a proof, which is read only if it is named"
	case strings.Contains(head[:min(len(head), len(site.ChangeMark)+len("! "))], site.ChangeMark):
		e.skipped = "a planned change, not a configuration"
	case nccl.Detect(file):
		e.parseLog(file)
	case sonic.Detect(file):
		e.config, err = sonic.Parse(file)
		e.keepFault(ofSwitch, err)
	case e.subnet.takeDump(file):
	case sonic.DetectLookup(file):
		e.lookup, err = sonic.ReadLookup(file)
		e.keepFault(ofHeadroom, err)
	case cabling.Detect(file):
		e.isCabling = true
		e.part, err = cabling.Read(file)
		e.keepFault(ofCabling, err)
	case ownKey.MatchString(head):
		return e.parseOwn(file, ownKey.FindStringSubmatch(head)[1])
	case nvue.Detect(file):
		e.part, err = nvue.Read(file)
		e.keepFault(ofSwitch, err)
	case e.takeConfig(file):
	case hostqos.Detect(file):
		e.isOfHost = true
		e.isJob = jobMark.MatchString(head)
		e.part, err = hostqos.Read(file)
		e.keepFault(ofHost, err)
	case e.subnet.takeSettings(file), e.showsLinks():
	case file.IsBlank():
		e.passOver("empty")
		e.isFailedDump = true
	case e.refuseSettings(file):
	case e.refuseCabling(file):
	case counters.MatchString(head) || sysfs.MatchString(filepath.ToSlash(e.path)):
		e.skipped = "counters or state, not settings"
	case strings.Contains(head, "NCCL INFO") || strings.Contains(head, "busbw"):
		e.skipped = logWithoutSettings
	default:
		e.isFailedDump = complaint.MatchString(head)
		e.passOver("not a format that Sluice knows: expected SONiC, NVUE, EOS, Junos, NX-OS, OS10, " +
			"a NIC's settings, NCCL's environment, " +
			"cabling, InfiniBand's files or a scenario")
	}
	return nil
}

const logWithoutSettings = "a log of NCCL that shows none of its RoCE settings"

func (e *entry) parseLog(file textfile.File) {
	if hostqos.Detect(file) {
		var err error
		e.isOfHost = true
		e.part, err = hostqos.Read(file)
		e.keepFault(ofHost, err)
	} else {
		e.skipped = logWithoutSettings
	}
	e.log = &file
}

func (e *entry) parseOwn(file textfile.File, key string) (err error) {
	switch key {
	case "chip":
		e.chip, err = readChip(file)
	case "waivers":
		e.waivers = &file
	default:
		e.scenario = &file
	}
	return err
}
