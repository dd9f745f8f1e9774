//go:build integration

package joblist

import (
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/testing/needs"
)

func TestRealClustersOutput(t *testing.T) {
	for name, want := range map[string]string{
		"scontrol-job-8-nodes.txt": "8401413 slurm_job_name test_username node[1433,1787,1795,1854,1889-1890,1968-1969]",
		"squeue-custom-fields.txt": "45704744 node1321; 42953390_320 node1303; " +
			"42956774_3 node[1281-1288,1301-1304,1309-1312,1365-1372,1377-1384]",
	} {
		file, err := textfile.Read(needs.Data(t, "vendors", "slurm", name))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(file); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
