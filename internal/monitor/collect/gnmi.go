package collect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/sluice/sluice/internal/format/countersdb"
	"github.com/sluice/sluice/internal/format/sonic"
)

// gnmiSource reads SONiC's databases, or else OpenConfig's models. It calls only Get and Subscribe.
type gnmiSource struct {
	endpoint
	conn *grpc.ClientConn // nil until it is needed
	// The first answer settles which of the two it reads, since their counts need not agree.
	isSONiC, isOpenConfig bool
}

type gnmiPath struct{ target, path string }

// gnmiPaths are asked for one by one, since a path that a switch lacks fails the whole request. The first is needed.
var gnmiPaths = []gnmiPath{
	{"COUNTERS_DB", "COUNTERS/Ethernet*"},
	{"COUNTERS_DB", "COUNTERS/Ethernet*/Queues"},
	{"COUNTERS_DB", "COUNTERS/Ethernet*/Pfcwd"},
	{"COUNTERS_DB", "PERIODIC_WATERMARKS/Ethernet*/PriorityGroups"},
	{"APPL_DB", "PORT_TABLE"},
	{"STATE_DB", "PORT_TABLE"},
	{"CONFIG_DB", "FLEX_COUNTER_TABLE"},
	{"CONFIG_DB", "DEVICE_METADATA"},
}

func (s *gnmiSource) Close() error {
	conn := s.conn
	s.conn = nil
	if conn == nil {
		return nil
	}
	return conn.Close()
}

func (s *gnmiSource) Poll(ctx context.Context, ask Ask) (result Result, err error) {
	if s.conn == nil {
		security := insecure.NewCredentials()
		if s.tls != nil {
			security = credentials.NewTLS(s.tls)
		}
		s.conn, err = grpc.NewClient("passthrough:///"+s.url.Host, grpc.WithTransportCredentials(security),
			grpc.WithNoProxy(), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(mostFromSwitch)))
		if err != nil {
			return Result{}, err
		}
	}
	if s.user != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "username", s.user)
	}
	if password := s.secret(); password != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "password", password)
	}
	if result, err = s.read(ctx, ask); err != nil {
		s.Close() // so that the next poll does not wait out gRPC's back-off
	}
	return result, err
}

func (s *gnmiSource) read(ctx context.Context, ask Ask) (Result, error) {
	if s.isOpenConfig {
		return s.readOpenConfig(ctx)
	}
	result, err := s.readSONiC(ctx, ask)
	s.isSONiC = s.isSONiC || err == nil
	_, isOtherAnswer := errors.AsType[otherAnswer](err)
	lacksSONiC := errors.Is(err, errNotSONiC) || errors.Is(err, errNoSwitchCounters) || isOtherAnswer
	if s.isSONiC || !lacksSONiC {
		return result, err
	}
	result, failure := s.readOpenConfig(ctx)
	s.isOpenConfig = failure == nil
	if errors.Is(failure, errNoPath) {
		return Result{}, fmt.Errorf("%w; nor has it OpenConfig's counters of interfaces", err)
	}
	return result, failure
}

var errNotSONiC = errors.New("the server has no " + gnmiPaths[0].path + " in SONiC's target " + gnmiPaths[0].target)

func (s *gnmiSource) readSONiC(ctx context.Context, ask Ask) (result Result, err error) {
	var db countersdb.DB
	var absent []string
	var at time.Time
	for i, path := range gnmiPaths {
		take := db.AddPayload
		if path.target == "STATE_DB" { // whose table has the name of APPL_DB's
			take = func(_ []string, payload []byte) error {
				return db.AddPayload([]string{countersdb.PortState}, payload)
			}
		}
		switch err := s.get(ctx, path, take); {
		case errors.Is(err, errNoPath) && path.target == "STATE_DB":
			// APPL_DB has the speed too, unless it was negotiated
		case errors.Is(err, errNoPath) && i > 0:
			absent = append(absent, path.path)
		case errors.Is(err, errNoPath):
			return Result{}, errNotSONiC
		case err != nil:
			return Result{}, err
		case i == 0:
			at = time.Now()
		}
	}
	name := s.nameOf(db.Hostname())
	if !result.addSwitch(name, instantOf(at), &db) {
		return Result{}, errNoSwitchCounters
	}
	if absent != nil {
		result.note(name, "gNMI does not serve "+strings.Join(absent, ", "))
	}
	if ask.Settings {
		text, err := s.readSettings(ctx)
		if err != nil {
			return Result{}, err
		}
		result.addSettings(name, ".json", text)
	}
	return result, nil
}

var errNoPath = errors.New("no such path")

// otherAnswer is a code that says neither that a path is absent nor that the connection failed.
type otherAnswer codes.Code

func (a otherAnswer) Error() string { return "gNMI answers " + codes.Code(a).String() }

func pathOf(text string) *gnmi.Path {
	path := &gnmi.Path{}
	for name := range strings.SplitSeq(text, "/") {
		path.Elem = append(path.Elem, &gnmi.PathElem{Name: name})
	}
	return path
}

func (s *gnmiSource) getNotifications(ctx context.Context, prefix, path *gnmi.Path) ([]*gnmi.Notification, error) {
	response, err := gnmi.NewGNMIClient(s.conn).Get(ctx,
		&gnmi.GetRequest{Prefix: prefix, Path: []*gnmi.Path{path}, Encoding: gnmi.Encoding_JSON_IETF})
	if err != nil {
		return nil, grpcError(ctx, err)
	}
	return response.GetNotification(), nil
}

// payloadOf is nil unless the value is JSON.
func payloadOf(value *gnmi.TypedValue) []byte {
	if payload := value.GetJsonIetfVal(); payload != nil {
		return payload
	}
	return value.GetJsonVal()
}

func (s *gnmiSource) get(ctx context.Context, p gnmiPath, take func(path []string, payload []byte) error) error {
	notifications, err := s.getNotifications(ctx, &gnmi.Path{Target: p.target}, pathOf(p.path))
	if err != nil {
		return err
	}
	for _, notification := range notifications {
		for _, update := range notification.GetUpdate() {
			payload := payloadOf(update.GetVal())
			var names []string
			for _, element := range append(notification.GetPrefix().GetElem(), update.GetPath().GetElem()...) {
				names = append(names, element.GetName())
			}
			if take(names, payload) != nil {
				return errors.New("the answer for " + p.path + " is not the JSON of a table")
			}
		}
	}
	return nil
}

// troubles are what gRPC's own text may say of a connection. The rest of that text may be the server's.
var troubles = [][2]string{
	{"connection refused", "dial: connection refused"},
	{"no such host", "dial: no such host"},
	{"does not look like a TLS handshake", "the server does not speak TLS; if that is meant, set tls to false"},
	{"unknown authority", "its certificate is signed by an unknown authority; give ca_file"},
	{"expired", "its certificate has expired, or is not yet valid"},
	{"x509:", "its certificate is not for this name; give server_name"},
	{"certificate required", "it wants a certificate; give cert_file and key_file"},
	{"bad certificate", "it refuses our certificate"},
	{"", "the connection failed, or the server is not gNMI's"},
}

func grpcError(ctx context.Context, err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.NotFound, codes.InvalidArgument, codes.Unimplemented:
		return errNoPath
	case codes.Unauthenticated, codes.PermissionDenied:
		return errors.New("gNMI refuses the user or the password")
	case codes.ResourceExhausted:
		return errTooLong
	case codes.DeadlineExceeded, codes.Canceled:
		// The server is told the deadline, and may give up a moment before it.
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < time.Second {
			<-ctx.Done()
		}
	case codes.Unavailable:
		for _, trouble := range troubles {
			if strings.Contains(s.Message(), trouble[0]) {
				return errors.New(trouble[1])
			}
		}
	default:
	}
	return otherAnswer(status.Code(err))
}

func (s *gnmiSource) readSettings(ctx context.Context) (string, error) {
	rows := map[string]countersdb.Hash{}
	for _, table := range sonic.Tables() {
		err := s.get(ctx, gnmiPath{"CONFIG_DB", table}, func(_ []string, payload []byte) error {
			var own map[string]map[string]json.RawMessage
			err := json.Unmarshal(payload, &own)
			for key, fields := range own {
				rows[table+"|"+key] = countersdb.Hash{}
				for name, value := range fields {
					rows[table+"|"+key][name] = fieldText(value)
				}
			}
			return err
		})
		if err != nil && !errors.Is(err, errNoPath) {
			return "", err
		}
	}
	return configText(rows), nil
}

// fieldText is a value as Redis holds it.
func fieldText(value json.RawMessage) (text string) {
	var list []string
	if json.Unmarshal(value, &text) == nil {
		return text
	} else if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, ",")
	}
	return string(value)
}
