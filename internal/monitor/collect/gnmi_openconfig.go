package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/protobuf/proto"

	"github.com/sluice/sluice/internal/device/switchstat"
	"github.com/sluice/sluice/internal/format/jsonstream"
	"github.com/sluice/sluice/internal/format/openconfig"
)

// readOpenConfig goes by this machine's clock, since a leaf that has not changed keeps its old time.
func (s *gnmiSource) readOpenConfig(ctx context.Context) (result Result, err error) {
	var counters switchstat.Switch
	var at time.Time
	for i, text := range openconfig.Paths {
		path := pathOf(text)
		path.Origin = "openconfig"
		notifications, err := s.subscribeOnce(ctx, path)
		if errors.Is(err, errNoPath) {
			notifications, err = s.getNotifications(ctx, nil, path)
		}
		if err != nil && (i == 0 || !errors.Is(err, errNoPath)) {
			return Result{}, err
		}
		if i == 0 {
			at = time.Now()
		}
		if addNotifications(&counters, notifications) != nil {
			return Result{}, errors.New("the answer for " + text + " has a value that is not a count")
		}
	}
	if !result.addVendorSwitch(s.directory, s.nameOf(), instantOf(at), &counters) {
		return Result{}, errNoPath
	}
	return result, nil
}

// subscribeOnce is tried before Get, which Junos and others allow only for configuration.
func (s *gnmiSource) subscribeOnce(ctx context.Context, path *gnmi.Path) (all []*gnmi.Notification, err error) {
	streamCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := gnmi.NewGNMIClient(s.conn).Subscribe(streamCtx)
	if err != nil {
		return nil, grpcError(ctx, err)
	}
	// If this fails, Recv says why.
	_ = stream.Send(&gnmi.SubscribeRequest{Request: &gnmi.SubscribeRequest_Subscribe{Subscribe: &gnmi.SubscriptionList{
		Mode: gnmi.SubscriptionList_ONCE, Encoding: gnmi.Encoding_PROTO, Subscription: []*gnmi.Subscription{{Path: path}},
	}}})
	for size := 0; size <= mostFromSwitch; {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) || response.GetSyncResponse() {
			return all, nil
		} else if err != nil {
			return nil, grpcError(ctx, err)
		}
		all = append(all, response.GetUpdate())
		size += 1 + proto.Size(response)
	}
	return nil, errTooLong
}

func addNotifications(into *switchstat.Switch, notifications []*gnmi.Notification) error {
	for _, notification := range notifications {
		for _, update := range notification.GetUpdate() {
			var steps []openconfig.Element
			for _, e := range slices.Concat(notification.GetPrefix().GetElem(), update.GetPath().GetElem()) {
				step := openconfig.Element{Name: e.GetName()}
				for _, name := range openconfig.KeyNames {
					step.Key = cmp.Or(step.Key, e.GetKey()[name])
				}
				steps = append(steps, step)
			}
			value, err := valueOf(update.GetVal())
			if err = cmp.Or(err, openconfig.Add(into, steps, value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// valueOf is a leaf's text, or a tree. It is nil for a type that no counter or state has.
func valueOf(typed *gnmi.TypedValue) (any, error) {
	switch value := typed.GetValue().(type) {
	case *gnmi.TypedValue_UintVal:
		return strconv.FormatUint(value.UintVal, 10), nil
	case *gnmi.TypedValue_IntVal:
		return fmt.Sprint(value.IntVal), nil
	case *gnmi.TypedValue_StringVal:
		return value.StringVal, nil
	}
	payload := payloadOf(typed)
	if payload == nil {
		return nil, nil //nolint:nilnil // there is no value, and nothing is wrong
	}
	tree, _, err := jsonstream.Decode(string(payload))
	return tree, err
}
