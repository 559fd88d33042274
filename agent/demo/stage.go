package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// stage is a cluster on loopback, and a temporary folder with the settings and the state of an agent for it.
type stage struct {
	*cluster
	server   *http.Server
	url      string
	settings string
	dir      string
}

// newStage listens on the port, or on any free one for 0.
func newStage(c *cluster, port uint16) (*stage, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("cannot start the simulated Kylin: %w", err)
	}
	s := &stage{cluster: c, server: &http.Server{Handler: c.kylin, ReadHeaderTimeout: time.Minute}, url: "http://" + listener.Addr().String()}
	go func() { _ = s.server.Serve(listener) }() // it ends with close
	s.settings = fmt.Sprintf("[connection]\nhost = http://127.0.0.1\nport = %d\nproject = %s\nusername = %s\npassword = %s\n\n[models]\ntrust = RETURNS\n",
		listener.Addr().(*net.TCPAddr).Port, projectName, account, password)
	if s.dir, err = os.MkdirTemp("", "kylin-autopilot-demo-"); err == nil {
		err = os.WriteFile(s.settingsFile(), []byte(s.settings+"\n[schedule]\ncron = 0 6 * * *\ntimezone = UTC\n\n[state]\ndir = state\n"), 0o600)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a temporary folder; check TMPDIR: %w", err), s.close())
	}
	return s, nil
}

func (s *stage) settingsFile() string { return filepath.Join(s.dir, "autopilot.ini") }

func (s *stage) close() error { return errors.Join(s.server.Close(), os.RemoveAll(s.dir)) }

// jumpingClock moves only when somebody waits, and then at once.
type jumpingClock struct {
	nanos atomic.Int64
	// stride is the shortest jump. A long one saves the agent most of its polls.
	stride time.Duration
}

func (c *jumpingClock) set(t time.Time) { c.nanos.Store(t.UnixNano()) }

func (c *jumpingClock) add(d time.Duration) { c.nanos.Add(int64(d)) }

func (c *jumpingClock) Now() time.Time { return time.Unix(0, c.nanos.Load()).UTC() }

func (c *jumpingClock) Sleep(ctx context.Context, d time.Duration) error {
	c.add(max(d, c.stride))
	return context.Cause(ctx)
}
