package kylintest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const gzipFrom = 51200

type reply struct {
	status int
	header http.Header
	body   []byte
	fault  Fault
	takes  time.Duration // to run its query
}

// exchange takes a request through the faults and the server.
func (k *Kylin) exchange(r *http.Request) *reply {
	seen := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header}
	out := &reply{header: http.Header{}}
	var err error
	if r.Body != nil {
		seen.Body, err = io.ReadAll(r.Body)
		r.Body.Close()
	}
	c := &call{kylin: k, request: r, query: seen.Query, body: seen.Body, reply: out}
	if c.resolve(); c.route != nil {
		seen.Route, seen.Write = c.route.name, c.route.traits&writes != 0
	}

	lock := k.enter()
	faults, now, down := k.faults, k.now, k.now.Before(k.downUntil)
	k.turn++
	c.lags = faults.Nodes < 2 || k.turn%faults.Nodes != 0
	lock.Unlock()
	out.header.Set("Date", now.Add(faults.DateOffset).UTC().Format(http.TimeFormat))
	if down || err != nil {
		out.fault = Lose
		return out
	}
	if faults.Before != nil {
		if out.spoil(faults.Before(seen), seen, faults); out.fault == Late {
			k.serveLater(*c, cmp.Or(faults.LateBy, 15*time.Second))
		}
		if out.fault != NoFault {
			return out
		}
	}

	if c.serve(); k.wait != nil && out.takes > 0 {
		k.wait(out.takes)
	}
	if len(out.body) >= gzipFrom && c.accept == v4 && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		out.compress()
	}
	seen.Status, seen.Bytes = out.status, len(out.body)
	k.count(seen)
	if faults.After != nil {
		out.spoil(faults.After(seen), seen, faults)
	}
	return out
}

func (k *Kylin) count(r Request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stats.Requests++
	k.stats.ByRoute[r.Route]++
	k.stats.BytesSent += int64(r.Bytes)
	if r.Write {
		k.stats.Writes++
	}
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return w
}}

func (r *reply) compress() {
	var compressed bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&compressed)
	_, _ = w.Write(r.body) // a buffer takes everything
	w.Close()
	r.body = compressed.Bytes()
	r.header.Set("Content-Encoding", "gzip")
}

// ServeHTTP serves the API under /kylin/api. A connection that has carried a download breaks at its next request.
func (k *Kylin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, spent := k.spentConnections.LoadAndDelete(r.RemoteAddr); spent {
		panic(http.ErrAbortHandler)
	}
	out := k.exchange(r)
	if out.fault == Hang {
		<-r.Context().Done()
	}
	if out.fault == Hang || out.fault == Lose {
		panic(http.ErrAbortHandler)
	}
	if out.header.Get("Content-Disposition") != "" && !r.Close {
		k.spentConnections.Store(r.RemoteAddr, true)
	}
	maps.Copy(w.Header(), out.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(out.body)))
	w.WriteHeader(out.status)
	if out.fault == CutOff {
		out.body = out.body[:len(out.body)/2]
	}
	_, _ = w.Write(out.body) // a client that has left needs no reply
}

var errConnectionLost = &net.OpError{Op: "read", Net: "tcp", Err: errors.New("connection reset by peer")}

// RoundTrip serves a request for any host in process, with no socket or goroutine, so it works in a synctest bubble.
// Unlike http.Transport, it does not ask for gzip by itself.
func (k *Kylin) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	out := k.exchange(r)
	if out.fault == Hang {
		<-r.Context().Done()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if out.fault == Lose {
		return nil, errConnectionLost
	}
	var body io.Reader = bytes.NewReader(out.body)
	if out.fault == CutOff {
		body = io.MultiReader(io.LimitReader(body, int64(len(out.body)/2)), brokenBody{})
	}
	return &http.Response{
		Status: fmt.Sprint(out.status, " ", http.StatusText(out.status)), StatusCode: out.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: out.header, Body: io.NopCloser(body), ContentLength: int64(len(out.body)), Request: r,
	}, nil
}

type brokenBody struct{}

func (brokenBody) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// Server is a simulated Kylin that listens on loopback.
type Server struct {
	// URL is http://127.0.0.1:PORT, without /kylin/api.
	URL    string
	Port   int
	server *http.Server
}

// Listen serves on a free port of the loopback interface until Close.
func (k *Kylin) Listen() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the simulated Kylin: %w", err)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), Port: listener.Addr().(*net.TCPAddr).Port,
		server: &http.Server{Handler: k, ReadHeaderTimeout: time.Minute},
	}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close stops the server and breaks its connections.
func (s *Server) Close() error { return s.server.Close() }
