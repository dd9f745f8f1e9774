//go:build integration

package nccl

import (
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/testing/needs"
)

func TestWarningsFromRealJobs(t *testing.T) {
	const gid = "fd00:1148:9000:5000:4:200:3:ff"
	for name, want := range map[string]string{
		"error12-old-form.log":     "0/12   - - -;",
		"error12-peer-wrapped.log": "0/12 node-2  10.2.0.5 - -;",
		"status12-ibp.log":         "0/12   7.6.13.83 - -;",
		"status12-plugin-ipv6.log": "0/12 kp-ddp-worker-0  10.216.210.236 " + gid + "22 " + gid + "1f;" +
			"0/12 kp-ddp-worker-0  10.216.210.236 " + gid + "21 " + gid + "20;",
	} {
		file, err := textfile.Read(needs.Data(t, "vendors", "nccl", name))
		if err != nil {
			t.Fatal(err)
		}
		if got := describeWarnings(t, file); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
