package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// supervisor plays systemd for a daemon in this process, beside a simulated Kylin.
type supervisor struct {
	t      *testing.T
	dir    string
	kylin  *kylintest.Kylin
	states chan string
	stop   func() // returns once the daemon has
}

func supervise(t *testing.T, settings string) *supervisor {
	s := &supervisor{t: t, dir: t.TempDir(), kylin: kylintest.New(kylintest.Options{}), states: make(chan string, 10_000)}
	s.kylin.SetUser(kylintest.User{Name: "autopilot", Password: "right"})
	s.kylin.AddProject("sales", kylintest.Settings{}).Grant("autopilot", kylintest.Admin)
	server := httptest.NewServer(s.kylin)
	t.Cleanup(server.Close)
	s.write("base.ini", "[connection]\nhost = "+server.URL+"\nproject = sales\nusername = autopilot\npassword = right\n"+
		"[schedule]\ncron = @every 24h\n[state]\ndir = state")
	s.write("more.ini", settings)

	// A socket's path must be shorter than a test's folder may be.
	short, err := os.MkdirTemp("", "")
	s.must(err)
	t.Cleanup(func() { os.RemoveAll(short) })
	socket, err := net.ListenPacket("unixgram", filepath.Join(short, "notify"))
	s.must(err)
	t.Cleanup(func() { socket.Close() })
	t.Setenv("NOTIFY_SOCKET", socket.LocalAddr().String())
	t.Setenv("WATCHDOG_USEC", "90000")
	t.Setenv("WATCHDOG_PID", "")
	go func() {
		for state := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(state)
			if err != nil {
				return
			}
			s.states <- string(state[:n])
		}
	}()

	log, err := os.Create(filepath.Join(s.dir, "log"))
	s.must(err)
	t.Cleanup(func() { log.Close() })
	app := &app{configs: []string{filepath.Join(s.dir, "base.ini"), filepath.Join(s.dir, "more.ini")}, stdout: io.Discard, screen: newScreen(log)}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := serve(ctx, app); err != nil {
			t.Error(err)
		}
	})
	s.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(s.stop)
	s.await("READY=1")
	return s
}

func (s *supervisor) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *supervisor) write(name, text string) {
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *supervisor) log() string {
	text, err := os.ReadFile(filepath.Join(s.dir, "log"))
	s.must(err)
	return string(text)
}

func (s *supervisor) await(prefix string) {
	s.t.Helper()
	for never := time.After(time.Minute); ; {
		select {
		case state := <-s.states:
			if strings.HasPrefix(state, prefix) {
				return
			}
		case <-never:
			s.t.Fatalf("systemd was never told %s; the log:\n%s", prefix, s.log())
		}
	}
}

func (s *supervisor) reload(settings, wantStatus string) {
	s.t.Helper()
	s.write("more.ini", settings)
	s.must(syscall.Kill(os.Getpid(), syscall.SIGHUP))
	s.await("RELOADING=1")
	s.await("STATUS=" + wantStatus)
	s.await("READY=1")
}

func (s *supervisor) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer listener.Close()
	return listener.Addr().String()
}

func (s *supervisor) wantServing(address string, want bool) {
	s.t.Helper()
	reply, err := http.Get("http://" + address + "/metrics")
	if err == nil {
		reply.Body.Close()
	}
	if (err == nil) != want {
		s.t.Errorf("serving on %s: want %t, got error %v", address, want, err)
	}
}

func TestDaemonTalksToSystemd(t *testing.T) {
	s := supervise(t, "[log]")
	s.await("STATUS=next run at ")
	s.await("WATCHDOG=1")
	s.stop()
	s.await("STOPPING=1")
}

func TestDaemonKeepsItsSettingsIfTheNewAreBad(t *testing.T) {
	s := supervise(t, "[log]")
	first, second := s.freeAddress(), s.freeAddress()
	s.reload("[web]\nlisten = "+first, "reloaded")
	taken := httptest.NewServer(nil)
	defer taken.Close()
	for settings, want := range map[string]string{
		"[web]\nlisten = " + second + "\n[build]\npriority = 9":        "[build] priority",
		"[web]\nlisten = " + second + "\n[schedule]\ncron = 0 6 1 * *": "between runs",
		"[web]\nlisten = " + second + "\n[notify]\nurl = slack://x":    "[notify] url",
		"[web]\nlisten = " + taken.Listener.Addr().String():            "address already in use",
	} {
		s.reload(settings, "the reload failed")
		s.wantServing(first, true)
		if !strings.Contains(s.log(), want) {
			t.Errorf("the log lacks %q:\n%s", want, s.log())
		}
	}
	s.reload("[web]\nlisten = "+second, "reloaded")
	s.wantServing(first, false)
	s.wantServing(second, true)
}

func TestDaemonAnswersDuringARunAndNotifiesAfterIt(t *testing.T) {
	messages := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- string(body)
	}))
	defer hook.Close()
	s := supervise(t, "[log]")
	running, released := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	hold := sync.OnceFunc(func() { close(running); <-released })
	s.kylin.SetFaults(kylintest.Faults{Before: func(r kylintest.Request) kylintest.Fault {
		if strings.Contains(r.Path, "history") {
			hold()
		}
		return kylintest.NoFault
	}})
	settings := fmt.Sprintf("[schedule]\ncron = @every 1s\n[notify]\nurl = generic+%s/hunter2\n", hook.URL)
	s.reload(settings, "reloaded")
	<-running
	s.reload(settings+"[connection]\nproject = overtaken", "reloaded")
	s.reload(settings+"[connection]\nproject = missing", "reloaded")
	s.await("WATCHDOG=1")
	release()
	if got := <-messages; !strings.Contains(got, "failed") || !strings.Contains(got, "missing:") {
		t.Errorf("want the first message to tell of the last settings' project, got %q", got)
	}
}

func TestWatchdogStarvesOnceTheLoopHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var settings config.Settings
		settings.Connection.Projects, settings.Build.Deadline = []string{"sales"}, 12*time.Hour
		var p pulse
		p.Now()
		time.Sleep(12 * time.Hour)
		if !p.beating(settings) {
			t.Error("a run that is within its deadline counts as hung")
		}
		time.Sleep(2 * time.Hour)
		if p.beating(settings) {
			t.Error("a hang went unnoticed")
		}
	})
}
