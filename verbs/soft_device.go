package verbs

import (
	"errors"
	"net/netip"
)

func openSoftware(netip.Addr, Options) (deviceProvider, error) {
	return nil, errors.New("verbs: this build has no software device")
}
