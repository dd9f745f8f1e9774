package watch

import (
	"context"

	"github.com/sluice/sluice/internal/config/sitecheck"
	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/scheduler"
	"github.com/sluice/sluice/internal/monitor/watch/drift"
)

// Input names what to watch.
type Input struct {
	URLs    []string // of sources
	Lists   []string // files that list more of them
	Fabric  []string // paths with the cabling
	Want    []string // folders with the intended configuration
	Waivers []string
	Chip    string // a profile's name or a file; empty to tell each switch's from its configuration
	DSCP    site.Value[int]
	Jobs    scheduler.Source
}

// Open sets the sources, the cabling, the source of jobs, the intended configuration and the waivers.
func (o *Options) Open(ctx context.Context, in Input) error {
	specs, err := in.specs()
	if err != nil {
		return err
	}
	if in.Fabric != nil {
		if o.Cabling, err = collect.Cabling(in.Fabric); err != nil {
			return err
		}
	}
	if o.Sources, err = collect.Open(specs, o.Cabling); err != nil {
		return err
	}
	if in.Jobs.IsGiven() {
		o.Jobs = in.Jobs.Jobs
		if err := in.Jobs.Check(ctx); err != nil {
			return err
		}
	}
	return o.readWanted(in)
}

func (in Input) specs() (specs []collect.Spec, err error) {
	for _, url := range in.URLs {
		spec, err := collect.ParseSource(url)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	for _, path := range in.Lists {
		listed, err := collect.ReadSources(path)
		if err != nil {
			return nil, err
		}
		specs = append(specs, listed...)
	}
	return specs, nil
}

func (o *Options) readWanted(in Input) (err error) {
	o.Drift.DSCP = in.DSCP
	if o.Drift.Chip, err = sitefiles.Chip(in.Chip); err != nil {
		return err
	}
	var wanted sitefiles.Result
	if in.Want != nil {
		if wanted, err = sitecheck.ReadUsable(in.Want, in.Chip); err != nil {
			return err
		}
		o.Drift.Want = wanted.Site
	}
	o.Drift.Waivers, err = sitecheck.ReadWaivers(wanted.Waivers, in.Waivers)
	o.Waive = drift.WaiverOfUnusable(o.Drift.Waivers)
	return err
}
