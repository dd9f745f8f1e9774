package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/device/telemetry"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/nccl"
)

// Host n has the socket 10.0.0.n, and on its NIC k the GID 10.k.1.n.
func gid(host, nic int) string { return fmt.Sprintf("::ffff:10.%d.1.%d", nic, host) }

func failedWith(status, host, peer, nic int, local, remote string) string {
	return fmt.Sprintf("h%d:10:11 [0] transport/net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer 10.0.0.%d<4000> with "+
		"status=%d opcode=0 len=0 vendor err 129 (Recv) localGid %s remoteGids%s hca mlx5_%d\n", host, peer, status, local, remote, nic)
}

func failed(host, peer, nic int) string {
	return failedWith(12, host, peer, nic, gid(host, nic), gid(peer, nic))
}

func introductions(hosts int) (text string) {
	for host := range hosts {
		text += fmt.Sprintf("h%d:10:10 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.%[1]d<0>\n", host)
	}
	return text
}

func TestWhatLogsComeTo(t *testing.T) {
	var allFail, allLinkLocal string
	for host := range 6 {
		next := (host + 1) % 6
		allFail += failed(host, next, host%2) + failed(next, host, host%2)
		allLinkLocal += failedWith(12, host, next, 0, fmt.Sprint("fe80::", host+1), fmt.Sprint("fe80::", next+1))
	}
	var twoCutOff string
	for host := 1; host < 9; host++ {
		twoCutOff += failed(host, 0, 0) + failed(0, host, 0) + failed(host, 9, 0) + failed(9, host, 0)
	}
	const early, late, muchLater = "[2027-01-04 03:00:00] ", "[2027-01-04 03:00:35] ", "[2027-01-04 03:03:00] "
	for name, c := range map[string]struct{ log, want string }{
		"dead peer": {introductions(8) + failed(2, 3, 0) + failed(4, 3, 1), "dead-peer at h3, drain [h3]"},
		"dead peer, and those who follow it": {
			introductions(8) + failed(2, 3, 0) + failed(4, 3, 1) + failed(1, 2, 0) + failed(5, 4, 0) + failed(0, 1, 0),
			"dead-peer at h3, drain [h3]",
		},
		"dead peer with no name": {failed(2, 3, 0) + failed(4, 3, 1) + failed(1, 2, 0), "dead-peer at 10.0.0.3, drain []"},
		"one NIC's link": {
			failed(2, 3, 1) + failed(4, 3, 1) + failed(3, 2, 1) + failed(3, 4, 1), "unreachable-nic at h3 mlx5_1, drain [h3]",
		},
		"cut off, on InfiniBand": {
			strings.NewReplacer("localGid", "", "remoteGids", "").Replace(failed(2, 3, 1) + failed(4, 3, 1) + failed(3, 2, 1) + failed(3, 4, 1)),
			"unreachable-nic at h3 mlx5_1, drain [h3]",
		},
		"cut off, and later all fail": {
			introductions(8) + early + failed(3, 2, 1) + early + failed(3, 4, 1) + late + strings.ReplaceAll(allFail, "\nh", "\n"+late+"h"),
			"unreachable-nic at h3 mlx5_1, drain [h3]",
		},
		"a pair, and those who miss its first": {
			introductions(8) + early + failed(4, 5, 0) + late + failed(3, 4, 0) + late + failed(7, 4, 0), "broken-path at h5, drain []",
		},
		"a chain without times": {introductions(8) + failed(4, 5, 0) + failed(3, 4, 0), "unreachable-nic at h4 mlx5_0, drain []"},
		"two are cut off":       {twoCutOff, "unreachable-nic at h0 mlx5_0, drain [h0]; unreachable-nic at h9 mlx5_0, drain [h9]"},
		"another port's word": {
			introductions(8) + "h2:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : mlx5_2:1 Got async event : port error\n" + failed(2, 3, 0) + failed(4, 3, 1),
			"dead-peer at h3, drain [h3]",
		},
		"a port that was long up again": {
			introductions(8) + early + "h2:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : mlx5_0:1 Got async event : port error\n" +
				early + "h2:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : mlx5_0:1 Got async event : port active\n" +
				muchLater + failed(2, 3, 0) + muchLater + failed(4, 3, 1),
			"dead-peer at h3, drain [h3]",
		},
		"a NIC's own failure": {
			"h3:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : Got async event : local catastrophic error\n", "unreachable-nic at h3, drain [h3]",
		},
		"one link-local pair": {introductions(2) + failedWith(12, 0, 1, 0, "fe80::1", "fe80::2"), "broken-path at h1, drain []"},
		"one wrong GID": {
			introductions(8) + failedWith(12, 2, 3, 0, gid(2, 0), "fe80::3") + failedWith(12, 4, 3, 0, gid(4, 0), "fe80::3"),
			"wrong-gid at h3 fe80::3, drain [h3]",
		},
		"the job's GID index": {allLinkLocal, "wrong-gid at job.log, drain []"},
		"a dead peer among link-local GIDs": {
			introductions(8) + failedWith(12, 2, 3, 0, "fe80::2", "fe80::3") + failedWith(12, 4, 3, 1, "fe80::4", "fe80::13"),
			"dead-peer at h3, drain [h3]",
		},
		"a rack's uplinks": {
			introductions(12) + failed(0, 4, 0) + failed(4, 0, 0) + failed(3, 9, 1) + failed(9, 3, 1) + failed(1, 8, 0) + failed(8, 1, 0),
			"broken-path at leaf0, drain []",
		},
		"nothing in common": {allFail, "broken-path at job.log, drain []"},
		"one pair":          {introductions(2) + failed(0, 1, 0), "broken-path at h1, drain []"},
		"a port's own word": {
			"h3:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : mlx5_2:1 Got async event : port error\n" + failed(3, 2, 2),
			"unreachable-nic at h3 mlx5_2, drain [h3]",
		},
		"memory":       {failedWith(4, 1, 2, 0, gid(1, 0), gid(2, 0)), "refused-requests at h1 mlx5_0, drain []"},
		"only flushed": {failedWith(5, 1, 2, 0, gid(1, 0), gid(2, 0)), ""},
	} {
		t.Run(name, func(t *testing.T) {
			logs := &nccl.Warnings{}
			if err := logs.Read(textfile.File{Name: "job.log", Session: c.log}); err != nil {
				t.Fatal(err)
			}
			g := newRig(t, "leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 4}").graph
			report, err := FromLogs(&telemetry.Cabling{Graph: g}, Context{Logs: logs})
			var found []string
			for _, i := range report.Incidents {
				found = append(found, fmt.Sprintf("%s at %s, drain %v", i.Kind, i.Where, i.Drain))
			}
			if got := strings.Join(found, "; "); err != nil || got != c.want {
				t.Errorf("got %s, want %s (%v)", got, c.want, err)
			}
			if hasVerdict := len(report.Coverage.Unwaived()) == 0; hasVerdict != (c.want != "") {
				t.Errorf("unusable: %v", report.Coverage.Unusable)
			}
		})
	}
}

func FuzzLogs(f *testing.F) {
	f.Add(introductions(3) + failed(0, 1, 0) + failed(2, 1, 0) + failedWith(12, 1, 0, 0, "::", "fe80::1"))
	f.Add("[2027-01-04 03:00:00] h:1:2 [0] x.cc:1 NCCL WARN Call to ibv_modify_qp failed with 110 Connection timed out, on dev a:1\n")
	f.Add("Got completion with error 12\nGot async event : port error NCCL WARN\n")
	f.Fuzz(func(t *testing.T, text string) {
		logs := &nccl.Warnings{}
		if err := logs.Read(textfile.File{Name: "job.log", Session: text}); err != nil {
			t.Fatal(err)
		}
		report, _ := FromLogs(&telemetry.Cabling{}, Context{Logs: logs})
		for _, i := range report.Incidents {
			if i.Message == "" || i.Where == "" || len(i.Evidence) == 0 {
				t.Errorf("%+v", i)
			}
		}
	})
}
