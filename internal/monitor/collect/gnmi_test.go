package collect

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/sluice/sluice/internal/config/sitefiles"
	"github.com/sluice/sluice/internal/device/chip"
	"github.com/sluice/sluice/internal/device/site"
	"github.com/sluice/sluice/internal/files/textfile"
)

// certificate is for 127.0.0.1, and is its own authority.
func certificate(t *testing.T) (config *tls.Config, caFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	dir := files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))}.write(t)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
	}, filepath.Join(dir, "ca.pem")
}

// gnmiSwitch has payloads by target and path, such as COUNTERS_DB/COUNTERS/Ethernet*. It has no call but Get.
type gnmiSwitch struct {
	gnmi.UnimplementedGNMIServer
	payloads map[string]string
}

const hangs = "hangs"

func (s gnmiSwitch) Get(ctx context.Context, request *gnmi.GetRequest) (*gnmi.GetResponse, error) {
	if given := metadata.ValueFromIncomingContext(ctx, "password"); !slices.Equal(given, []string{secret}) {
		return nil, status.Errorf(codes.Unauthenticated, "bad password %q", given)
	}
	key := request.GetPrefix().GetTarget()
	for _, element := range request.GetPath()[0].GetElem() {
		key += "/" + element.GetName()
	}
	switch s.payloads[key] {
	case "":
		return nil, status.Error(codes.NotFound, key)
	case hangs:
		<-ctx.Done()
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	value := &gnmi.TypedValue{Value: &gnmi.TypedValue_JsonIetfVal{JsonIetfVal: []byte(s.payloads[key])}}
	return &gnmi.GetResponse{
		Notification: []*gnmi.Notification{
			{Prefix: request.GetPrefix(), Update: []*gnmi.Update{{Path: request.GetPath()[0], Val: value}}},
		},
	}, nil
}

func serveGNMI(t *testing.T, address string, config *tls.Config, payloads map[string]string) (stop func()) {
	var options []grpc.ServerOption
	if config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	server := grpc.NewServer(options...)
	listener := listen(t, address)
	gnmi.RegisterGNMIServer(server, gnmiSwitch{payloads: payloads})
	go func() { _ = server.Serve(listener) }()
	return func() { server.Stop(); listener.Close() }
}

const portsPath = "COUNTERS_DB/COUNTERS/Ethernet*"

var payloads = map[string]string{
	portsPath:             `{"etp1": {"SAI_PORT_STAT_PFC_3_RX_PKTS": "50"}}`,
	portsPath + "/Queues": `{"etp1": {"etp1:3": {"SAI_QUEUE_STAT_BYTES": "900"}}}`,
	"COUNTERS_DB/PERIODIC_WATERMARKS/Ethernet*/PriorityGroups": `{"etp1": {"etp1:3": {"SAI_INGRESS_PRIORITY_GROUP_STAT_SHARED_WATERMARK_BYTES": "64"}}}`,
	"APPL_DB/PORT_TABLE":        `{"Ethernet0": {"alias": "etp1", "admin_status": "up", "oper_status": "down"}}`,
	"CONFIG_DB/DEVICE_METADATA": `{"localhost": {"hostname": "leaf1"}}`,
	"CONFIG_DB/PORT":            `{"Ethernet0": {"speed": "100000", "admin_status": "up"}}`,
	"CONFIG_DB/PORT_QOS_MAP":    `{"Ethernet0": {"pfc_enable": ["3", "4"]}}`,
}

// configured is the device that some settings describe.
func configured(t *testing.T, r Result) *site.Device {
	t.Helper()
	if len(r.Settings) == 0 {
		t.Fatal("no settings")
	}
	read, err := sitefiles.ReadTexts(".", []textfile.File{r.Settings[0].File}, site.Value[*chip.Chip]{})
	must(t, err)
	return read.Devices[slices.IndexFunc(read.Devices, func(d *site.Device) bool { return d.Name == r.Settings[0].Device })]
}

func TestGNMI(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	config, caFile := certificate(t)
	address := freeAddress(t)
	base := "gnmi://" + address + "?user=admin&password_env=PASSWORD"
	s := openOne(t, base+"&ca_file="+caFile)
	ordeal(t, s, address, func() func() { return serveGNMI(t, address, config, payloads) },
		"leaf1 Ethernet0 3 pause_frames_received=50", "leaf1 Ethernet0 3 tx_bytes=900", "leaf1 Ethernet0 3 peak_held_bytes=64",
		"leaf1 Ethernet0 * link_down=1",
		"note leaf1: gNMI does not serve COUNTERS/Ethernet*/Pfcwd, FLEX_COUNTER_TABLE")
	if pfc := configured(t, poll(t, s)).Port("Ethernet0").PFC.V; pfc != 1<<3|1<<4 {
		t.Errorf("PFC is on in %v", pfc)
	}
	expect(t, poll(t, openOne(t, base+"&verify=false&device=x")), "x Ethernet0 3 tx_bytes=900")

	t.Setenv("WRONG", "wrong-"+secret)
	for text, want := range map[string]string{
		base:                "signed by an unknown authority",
		base + "&tls=false": "the connection failed",
		base + "&server_name=other&ca_file=" + caFile:              "not for this name",
		strings.Replace(base, "PASSWORD", "WRONG&verify=false", 1): "gNMI refuses the user or the password",
	} {
		_, err := pollWithin(t, openOne(t, text), long)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestGNMIWithoutTLS(t *testing.T) {
	t.Setenv("PASSWORD", secret)
	address := freeAddress(t)
	s := openOne(t, "gnmi://"+address+"?password_env=PASSWORD&tls=false")
	for payload, want := range map[string]string{"": "nor has it OpenConfig's", `{"a`: "is not the JSON", `[1, 2]`: "has no counters", hangs: ""} {
		stop := serveGNMI(t, address, nil, map[string]string{portsPath: payload})
		if payload == hangs {
			expectHang(t, s)
		} else {
			_, err := pollWithin(t, s, long)
			wantError(t, err, want)
		}
		stop()
	}
	defer serveGNMI(t, address, nil, payloads)()
	poll(t, s)
	_, err := pollWithin(t, openOne(t, "gnmi://"+address+"?password_env=PASSWORD"), long)
	wantError(t, err, "does not speak TLS")
}
