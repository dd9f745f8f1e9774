package collect

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/joblist"
	"github.com/sluice/sluice/internal/format/nccl"
)

// Folder is what a folder of saved output says. Its Settings are those among the agent's metrics.
type Folder struct {
	Result
	// ByFileTime names the devices whose time is only that of a file's last change. A note says so too.
	ByFileTime []string
	// Site is nil unless the folder has configurations or cabling.
	Site *site.Site
	// OfJobs are the files that say who runs where, or have NCCL's warnings.
	OfJobs []textfile.File
}

// ReadFolders reads readings of one fabric, the earliest first. Each may also be one file. They are read together
// since they share their cabling, and since some commands list a counter only once it is not zero. If the given cabling
// is nil, the one returned is from the last folder that has any, or else empty.
func ReadFolders(paths []string, cabling *telemetry.Cabling) ([]Folder, *telemetry.Cabling, error) {
	folders := make([]Folder, len(paths))
	contents := make([]*folderContent, len(paths))
	found := &telemetry.Cabling{}
	for i, path := range paths {
		var err error
		if contents[i], err = readFolder(path); err != nil {
			return nil, nil, err
		}
		folders[i].OfJobs = contents[i].ofJobs
		read, err := contents[i].readSite()
		if errors.Is(err, sitefiles.ErrNothing) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		folders[i].Site = read.Site
		if cabling != nil {
			continue
		}
		if own, err := CablingOf(read); err != nil {
			return nil, nil, err
		} else if own.Graph != nil || found.Graph == nil {
			found = own
		}
	}
	if cabling == nil {
		cabling = found
	}
	d := newDirectory(cabling)
	rounds := make([]*round, len(paths))
	subnets := make([]*subnetRound, len(paths))
	hadErrors := map[subnetPort]bool{}
	for i, content := range contents {
		rounds[i] = content.sort(d)
		subnets[i] = rounds[i].subnet
	}
	for _, r := range rounds {
		r.addHiddenZeros(rounds)
	}
	for _, r := range rounds {
		r.keepSharedCounts(rounds)
	}
	for i, r := range rounds {
		r.addQuietWatchdogs(rounds)
		r.subnet.addQuietPorts(subnets, hadErrors)
		folders[i].Result, folders[i].ByFileTime = r.result(Ask{Settings: true})
		if len(folders[i].Snapshots) == 0 && r.subnet.sweeps == nil {
			return nil, nil, problem.At(paths[i], 0, "%s", noCounters(folders[i].Notes))
		}
	}
	return folders, cabling, nil
}

func noCounters(notes []Note) string {
	text := "has no counters that can be used; expected the output of ethtool -S, rdma statistic, show pfc counters, " +
		"show interfaces, gnmic, perfquery, ibqueryerrors or sluice agent --once, or a dump of COUNTERS_DB"
	i := slices.IndexFunc(notes, func(n Note) bool { return n.IsUnusable })
	if i < 0 {
		i = slices.IndexFunc(notes, func(n Note) bool { return !strings.HasSuffix(n.Text, unknownFormat) })
	}
	if i >= 0 {
		text += " (" + notes[i].String() + ")"
	}
	return text
}

const unknownFormat = "it has no counters or settings that Sluice knows"

// formatWords say what a file of counters is, and not whose.
var formatWords = strings.Fields(
	`s counter counters countersdb stat stats statistic statistics dump redis appl gnmi gnmic queue queues
	wildcard pg priority group drop drops watermark watermarks interface interfaces pfcstat portstat queuestat
	perfquery ibqueryerrors ib x sluice agent once metrics node exporter sysfs ibdev2netdev before after
	out output log session date prio pause full on json switch switches
	errors discards detail extensive queuing flow control watchdog ecn qos roce fec phy xml nicctl lif port ports
	openconfig`,
)

// folderContent is the files of a folder, read but not yet given to devices.
type folderContent struct {
	*sitefiles.Folder
	root            string
	saved           []*saved
	ofJobs          []textfile.File
	others          []textfile.File   // which may have settings
	useless         map[string]string // why, by path
	meantAsCounters map[string]bool   // of those, the files that look it
	unusable        []Note            // of the files that are damaged, or only partly understood
	fileTimes       map[string]telemetry.Instant
	dates           map[string]telemetry.Instant // of files that have only that, by their folder
}

func readFolder(root string) (c *folderContent, err error) {
	c = &folderContent{
		root: root, useless: map[string]string{}, meantAsCounters: map[string]bool{},
		fileTimes: map[string]telemetry.Instant{}, dates: map[string]telemetry.Instant{},
	}
	if c.Folder, err = sitefiles.ListFolder(root, formatWords); err != nil {
		return nil, err
	}
	for _, path := range c.Files {
		if err := c.readFile(path); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *folderContent) readFile(path string) error {
	if info, err := os.Stat(path); err == nil { // or else reading it says why
		c.fileTimes[path] = instantOf(info.ModTime())
	}
	file, err := textfile.Read(path)
	if textfile.IsNotText(err) {
		c.takeBinary(path)
		return nil
	} else if err != nil || path != c.root && sitefiles.IsDocument(path) {
		return err
	}
	c.take(path, file)
	return nil
}

// takeBinary has a use only for a job's log with holes in it.
func (c *folderContent) takeBinary(path string) {
	if log, err := textfile.ReadLog(path); err == nil && nccl.IsLog(log) {
		c.ofJobs = append(c.ofJobs, log)
		return
	}
	c.useless[path] = textfile.NotText
	c.meantAsCounters[path] = slices.Contains(textExtensions, strings.ToLower(filepath.Ext(path)))
}

// take notes a file that is damaged, and keeps what could be read of it.
func (c *folderContent) take(path string, file textfile.File) {
	all, date, err := readSaved(file)
	if err != nil {
		c.unusable = append(c.unusable, Note{Text: err.Error(), IsUnusable: true, File: path})
	}
	c.saved = append(c.saved, all...)
	switch {
	case err != nil:
	case all == nil && (joblist.Detect(file) || nccl.IsLog(file)):
		c.ofJobs = append(c.ofJobs, file)
	case all == nil && !date.IsZero() && strings.Count(strings.TrimSpace(file.Text), "\n") == 0:
		c.dates[filepath.Dir(path)] = instantOf(date)
	case !slices.ContainsFunc(all, func(s *saved) bool { return s.isOfSubnet() || s.dump.HasCounters() }):
		c.others = append(c.others, file)
		if all == nil && !strings.Contains(filepath.ToSlash(path), "/class/") {
			c.useless[path] = unknownFormat
			c.meantAsCounters[path] = looksLikeCounters(file)
		}
	}
}

func (c *folderContent) readSite() (sitefiles.Result, error) {
	read, err := sitefiles.ReadTexts(c.root, c.others, site.Value[*chip.Chip]{})
	for i := 0; err == nil && i < len(read.Files); i++ {
		delete(c.useless, read.Files[i])
	}
	return read, err
}

func (c *folderContent) stampOf(s *saved) stamp {
	at := s.at
	for dir := s.path; at == 0 && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		at = c.dates[dir]
	}
	if at == 0 {
		return stamp{c.fileTimes[s.path], true}
	}
	return stamp{at: at}
}
