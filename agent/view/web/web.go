// Package web serves the report and its pages, Prometheus metrics and a health check. It changes nothing, and has no login.
package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

// Server serves in the background until it is closed.
type Server struct {
	http *http.Server
	done chan struct{}
}

// Listen serves on a host:port. It asks for the settings at each request, so a reload takes effect at once.
func Listen(address string, settings func() config.Settings, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("[web] listen: %w", err)
	}
	handler := (&site{settings: settings, log: log, searches: make(chan struct{}, maxSearches)}).routes()
	if listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		handler = localOnly(handler, hostname(address))
	}
	s := &Server{done: make(chan struct{}), http: &http.Server{
		Addr: listener.Addr().String(), Handler: withHeaders(handler), ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the report is no longer served", "error", err)
		}
	}()
	log.Info("serving the report", "url", "http://"+s.http.Addr+"/")
	return s, nil
}

// Close breaks the connections, and returns once the address is free.
func (s *Server) Close() error {
	err := s.http.Close()
	<-s.done
	return err
}

type site struct {
	settings func() config.Settings
	log      *slog.Logger
	loads    singleflight.Group
	searches chan struct{}
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.with("page", report.Load, func(w http.ResponseWriter, _ *http.Request, r report.Report) { s.send(w, r.WritePage) }))
	mux.HandleFunc("GET /queries", s.limited(s.queries))
	mux.HandleFunc("GET /why", s.limited(s.why))
	mux.HandleFunc("POST /why", s.limited(s.why)) // pasted SQL has literals, which must stay out of addresses
	mux.HandleFunc("GET /metrics", s.with("metrics", report.Status, metrics))
	mux.HandleFunc("GET /healthz", s.health)
	return mux
}

// with reads the ledger for a handler. Requests that come together share one reading, so that many cannot slow a run.
func (s *site) with(name string, load func(config.Settings, time.Time) (report.Report, error),
	serve func(http.ResponseWriter, *http.Request, report.Report),
) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r, err, _ := s.loads.Do(name, func() (any, error) { return load(s.settings(), time.Now()) })
		if err != nil {
			s.fail(w, err)
			return
		}
		serve(w, request, r.(report.Report))
	}
}

// health fails only for what is wrong here. A restart would not fix a failed run, so that is left to the metrics.
func (s *site) health(w http.ResponseWriter, _ *http.Request) {
	if err := report.Readable(s.settings()); err != nil {
		s.fail(w, err)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (s *site) fail(w http.ResponseWriter, err error) {
	s.log.Warn("cannot serve the report", "error", err)
	http.Error(w, err.Error(), http.StatusServiceUnavailable)
}

func withHeaders(next http.Handler) http.Handler {
	policy := report.Policy() + "; frame-ancestors 'none'"
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// localOnly keeps a web site from reading the report by pointing its own name at the loopback address.
func localOnly(next http.Handler, configured string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := hostname(r.Host)
		if ip, _ := netip.ParseAddr(name); !ip.IsLoopback() && name != "localhost" && name != configured {
			http.Error(w, "this address answers only to localhost; a proxy in front of it must send that as the Host header", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func hostname(address string) string { return strings.ToLower((&url.URL{Host: address}).Hostname()) }
