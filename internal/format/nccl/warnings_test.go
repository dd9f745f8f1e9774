package nccl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

func describeWarnings(t *testing.T, file textfile.File) (text string) {
	t.Helper()
	var all Warnings
	if err := all.Read(file); err != nil {
		t.Fatal(err)
	}
	for _, w := range all.List {
		text += fmt.Sprintf("%d/%d %s %s %v %v %v;", w.Kind, w.Status, w.Host, w.Device, w.Peer, w.LocalGID, w.RemoteGID)
	}
	return strings.ReplaceAll(text, "invalid IP", "-")
}

func TestWarningsOfEachRelease(t *testing.T) {
	const by = "gpu1:7:8 [2] transport/net_ib.cc:9 NCCL WARN "
	const gids = " localGid ::ffff:10.1.0.1 remoteGids::ffff:10.1.0.2"
	for line, want := range map[string]string{
		by + "NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129":                                                                                                            "0/12 gpu1  - - -;",
		by + "NET/IB : Got completion from peer 10.0.0.2<5> with error 13, opcode 0, len 0, vendor err 1 (Send) localGid fe80::1 remoteGid fe80::2":                                              "0/13 gpu1  10.0.0.2 fe80::1 fe80::2;",
		"12: " + by + "NET/IB: Got completion from peer 10.0.0.2<5> with status=12 opcode=0 len=0 vendor err 129 (Recv)" + gids + " hca mlx5_3":                                                  "0/12 gpu1 mlx5_3 10.0.0.2 10.1.0.1 10.1.0.2;",
		"[2026-03-13 22:26:02] " + by + "NET/IB: Got completion from peer fe80::9%eth0<5> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129 \n" + gids + " hca bnxt_re0": "0/12 gpu1 bnxt_re0 fe80::9 10.1.0.1 10.1.0.2;",
		by + "Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_1:1, curr state INIT, next state RTR, local GID index 3, local GID ::ffff:10.1.0.1, remote GID N/A":        "1/110 gpu1 mlx5_1 - 10.1.0.1 -;",
		by + "Call to ibv_modify_qp failed with error Connection timed out errno 110":                                                                                                            "1/110 gpu1  - - -;",
		by + "NET/IB : mlx5_0:1 Got non-fatal async event: port error(10)":                                                                                                                       "2/0 gpu1 mlx5_0 - - -;",
		"gpu1:7:8 [2] NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, on dev mlx5_1:1, retrying 1/35 after 100 msec":                                                       "",
		by + "NET/IB: Got CQE with error (devIndex=0)": "",
	} {
		if got := describeWarnings(t, textfile.File{Session: line}); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
		}
	}
}
