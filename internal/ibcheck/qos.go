package ibcheck

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/format/opensm"
	"github.com/sluice/sluice/internal/site"
)

// checkQoS has files and lines stand for devices and ports, so that waivers can name them.
func (c *checker) checkQoS() {
	for _, f := range opensm.Check(c.Options, c.Policy, c.Fabric) {
		place, source := check.Place{Device: f.Where}, site.Origin{File: f.Where}
		if colon := strings.LastIndexByte(f.Where, ':'); colon > 0 {
			if line, err := strconv.Atoi(f.Where[colon+1:]); err == nil {
				place, source = check.Place{Device: f.Where[:colon], Port: f.Where[colon+1:]}, site.Origin{File: f.Where[:colon], Line: line}
			}
		}
		c.Add(check.Verdict{Code: f.Code, Severity: f.Severity, Message: f.Message, Fix: f.Fix, Places: []check.Place{place}, Sources: []site.Origin{source}})
	}
	if c.Options == nil {
		c.Lacks("whether QoS starves a lane", "opensm.conf")
	}
	if c.Policy != nil && c.Fabric == nil {
		c.Lacks("whether the QoS policy names ports that exist", "the output of ibnetdiscover")
	}
}
