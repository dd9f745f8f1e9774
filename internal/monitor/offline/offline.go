// Package offline diagnoses two folders of saved counters, as watch does a live fabric.
package offline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/config/sitecheck"
	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/monitor/watch/drift"
	"github.com/sluice/sluice/units"
)

// Input names the files to diagnose.
type Input struct {
	Before   string
	After    string
	Fabric   []string // paths with the cabling; nil to look for it among the readings
	Waivers  []string
	Interval units.Time       // between the readings; zero to take it from their files
	Context  diagnose.Context // to which that of the folders is added
}

// Diagnose compares the readings. The notes say what was passed over or assumed in their files.
func Diagnose(in Input) (found diagnose.Report, notes []string, err error) {
	cabling, err := in.cabling()
	if err != nil {
		return found, nil, err
	}
	folders, cabling, err := collect.ReadFolders([]string{in.Before, in.After}, cabling)
	if err != nil {
		return found, nil, err
	}
	waivers, err := sitecheck.ReadWaivers(nil, in.Waivers)
	if err != nil {
		return found, nil, err
	}
	// What was logged before the first reading is in the second too.
	if err := addFiles(&in.Context, folders[1].OfJobs, folders[0].OfJobs); err != nil {
		return found, nil, err
	}
	found, err = diagnose.Between(cabling, diagnose.Readings{
		Before:  folders[0].Snapshots,
		After:   folders[1].Snapshots,
		Apart:   telemetry.InstantOf(in.Interval),
		Context: in.Context,
		Changes: drift.Between(&folders[0], &folders[1]),
	})
	if errors.Is(err, diagnose.ErrNoJob) {
		return found, nil, err
	} else if err != nil {
		return found, nil, fmt.Errorf("%s and %s: %w", in.Before, in.After, err)
	}
	notes, unusable := sortNotes(slices.Concat(folders[0].Notes, folders[1].Notes))
	found.Coverage.Unusable = append(unusable, found.Coverage.Unusable...)
	found.Coverage.Waive(drift.WaiverOfUnusable(waivers))
	return found, notes, nil
}

// cabling is nil if none was named.
func (in *Input) cabling() (cabling *telemetry.Cabling, err error) {
	if in.Fabric != nil {
		cabling, err = collect.Cabling(in.Fabric)
	}
	return cabling, err
}

// sortNotes has each once, though both readings may give it.
func sortNotes(all []collect.Note) (notes []string, unusable []diagnose.Unusable) {
	notes = []string{}
	unusable = []diagnose.Unusable{}
	seen := map[string]bool{}
	for _, note := range all {
		switch {
		case seen[note.String()]:
		case note.IsUnusable:
			unusable = append(unusable, note.Unusable())
		default:
			notes = append(notes, note.String())
		}
		seen[note.String()] = true
	}
	return notes, unusable
}
