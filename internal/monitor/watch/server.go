package watch

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// These bound what clients can make the server hold.
const (
	requestsAtOnce = 8
	readPatience   = 10 * time.Second
	writePatience  = 30 * time.Second
	idleFor        = 2 * time.Minute
	headerBytes    = 16 << 10
)

// Handler has the page, the API and the metrics. Without a token it answers only to the names of loopback.
func (w *Watcher) Handler(token string) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics{w}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	for path, handler := range map[string]http.Handler{
		"/{$}":     servePage(),
		"/metrics": promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),

		"/api/v1/status":        route(w, w.status),
		"/api/v1/incidents":     route(w, incidents),
		"/api/v1/sources":       route(w, sources),
		"/api/v1/changes":       route(w, changes),
		"/api/v1/configuration": route(w, w.configuration),
		"/api/v1/pingmesh":      route(w, w.pingmesh),
		"/api/v1/ports":         route(w, w.ports),
		"/api/v1/jobs":          route(w, w.listJobs),
		"/api/v1/job":           route(w, w.aboutJob),
		"/api/v1/host":          route(w, w.aboutHost),
		"/api/v1/hosts":         route(w, w.affectedHosts),
		"/api/v1/history":       route(w, w.portHistory),

		// These are the page's own, and change with it.
		"/page/drawing":  route(w, w.drawing),
		"/page/frames":   route(w, w.frames),
		"/page/find":     route(w, w.find),
		"/page/pingmesh": route(w, w.pingmeshOfFrame),
		"/page/map":      route(w, w.mapFrame),
		"/page/ports":    route(w, w.portsOnMap),
	} {
		routes.Handle("GET "+path, handler)
	}
	return guard(token, inTurns(routes))
}

func inTurns(next http.Handler) http.Handler {
	turns := make(chan struct{}, requestsAtOnce)
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		select {
		case turns <- struct{}{}:
			defer func() { <-turns }()
			next.ServeHTTP(out, r)
		case <-r.Context().Done():
		}
	})
}

// Serve is Run with a server beside it, whose listener it closes. Requests that are under way may finish.
func (w *Watcher) Serve(ctx context.Context, listener net.Listener, token string) error {
	server := &http.Server{
		Handler: w.Handler(token), ErrorLog: log.New(io.Discard, "", 0), // it would be of clients' faults
		ReadTimeout: readPatience, WriteTimeout: writePatience, IdleTimeout: idleFor, MaxHeaderBytes: headerBytes,
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running.Go(func() { w.Run(ctx) })
	running.Go(func() {
		<-ctx.Done()
		grace, stop := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
		defer stop()
		if server.Shutdown(grace) != nil {
			server.Close()
		}
	})
	err := server.Serve(listener)
	if ctx.Err() == nil {
		return err
	}
	return nil
}
