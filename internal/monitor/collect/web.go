package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/promtext"
)

// webClient follows no redirect, which could take its secret elsewhere.
type webClient struct {
	endpoint
	transport *http.Transport
}

func newWebClient(e endpoint) webClient {
	return webClient{
		e,
		&http.Transport{TLSClientConfig: e.tls, MaxResponseHeaderBytes: 64 << 10, IdleConnTimeout: time.Minute},
	}
}

func (c *webClient) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// fetch posts the form if there is one, and hands over a body of at most so many bytes once unzipped.
func (c *webClient) fetch(
	ctx context.Context, path string, form url.Values, most int64, read func(io.Reader) error,
) error {
	u := url.URL{Scheme: "http", Host: c.url.Host, Path: path}
	method := http.MethodGet
	if c.tls != nil {
		u.Scheme = "https"
	}
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, u.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header["Idempotency-Key"] = nil // not sent, but lets Go try again on a connection that has gone stale
	}
	if c.isToken {
		request.Header.Set("Authorization", "Bearer "+c.secret())
	} else if c.user+c.secret() != "" {
		request.SetBasicAuth(c.user, c.secret())
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return transportError(err, "HTTP")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return read(&bounded{response.Body, most})
}

// agentSource reads the metrics of sluice agent, or of node_exporter.
type agentSource struct{ webClient }

const mostFromHost = 16 << 20

func (s *agentSource) Poll(ctx context.Context, ask Ask) (result Result, err error) {
	var text []byte
	var at time.Time
	err = s.fetch(
		ctx,
		cmp.Or(strings.TrimSuffix(s.url.Path, "/"), "/metrics"),
		nil,
		mostFromHost,
		func(body io.Reader) (err error) {
			at = time.Now() // the agent's own clock may be anywhere
			if text, err = io.ReadAll(body); err != nil {
				return transportError(err, "HTTP")
			}
			return nil
		},
	)
	if err != nil {
		return Result{}, err
	}
	host, err := promtext.ReadHost(textfile.File{Text: string(text)})
	if err != nil || host.IsEmpty() || text[len(text)-1] != '\n' {
		return Result{}, errors.New(
			"the answer is not the metrics of sluice agent, nor those of node_exporter on an RDMA host")
	}
	// Each NIC of a server is a host of the fabric's, and one agent answers for them all.
	if s.address.IsValid() && s.hostsAmong(host.Addresses()) > 1 {
		host.KeepOnly(s.address.String())
	}
	result.addHost(s.directory, s.nameOf(namesInReading(host)...), instantOf(at), host, ask)
	return result, nil
}
