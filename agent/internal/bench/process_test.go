package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// program is the path of kylin-autopilot, built as it is shipped.
var program string

func buildProgram() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "kylin-autopilot-bench-")
	if err != nil {
		return func() {}, err
	}
	program = filepath.Join(dir, "kylin-autopilot")
	build := exec.Command("go", "build", "-o", program, "../../../cmd/kylin-autopilot")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return func() { _ = os.RemoveAll(dir) }, build.Run()
}

// The roles in which the test binary runs as a child, so that the simulator's work stays out of a figure.
const (
	asBlog  = "blog"
	asMeter = "meter"
)

func playRole(role string, args []string) int {
	err := fmt.Errorf("there is no role %q", role)
	switch role {
	case asBlog:
		var queries []string
		queries, err = blog{http.DefaultClient, args[0]}.pushdowns()
		fmt.Println(len(queries))
	case asMeter:
		err = meter(args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// cost is what one process used, and what it printed.
type cost struct {
	Wall, CPU time.Duration
	Memory    int64 // the peak, in bytes
	Output    []byte
	Failed    bool

	requests int
	traffic  int64
}

// meter runs a command and prints its cost. Linux starts a child's peak memory at its
// parent's, so the parent must be this small process and not the one that holds the simulator.
func meter(args []string) error {
	var output bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = &output, os.Stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	used := cmd.ProcessState
	return json.NewEncoder(os.Stdout).Encode(cost{Wall: time.Since(began), CPU: used.UserTime() + used.SystemTime(),
		Memory: used.SysUsage().(*syscall.Rusage).Maxrss << 10, Output: output.Bytes(), Failed: !used.Success()})
}

// measure runs a process that talks to the stage's Kylin.
func (s *stage) measure(args ...string) (c cost) {
	s.t.Helper()
	var log bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), os.Args[0], append([]string{asMeter}, args...)...)
	cmd.Stderr = &log
	before := s.kylin.Stats()
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", args, err, log.Bytes())
	}
	check(s.t, json.Unmarshal(output, &c))
	// status exits with 1 when it tells of something that needs a person.
	if tells := slices.Contains(args, "status") && len(c.Output) > 0; c.Failed && !tells {
		s.t.Fatalf("%s failed:\n%.2000s\n%s", args, c.Output, log.Bytes())
	}
	after := s.kylin.Stats()
	c.requests, c.traffic = after.Requests-before.Requests, after.BytesSent-before.BytesSent
	return c
}

// command measures one of the program's commands.
func (s *stage) command(args ...string) cost {
	s.t.Helper()
	return s.measure(append([]string{program, "--config", s.settingsFile()}, args...)...)
}

// typical is the middle of three runs, by time, of a command that changes nothing.
func (s *stage) typical(args ...string) cost {
	s.t.Helper()
	runs := []cost{s.command(args...), s.command(args...), s.command(args...)}
	slices.SortFunc(runs, func(a, b cost) int { return cmp.Compare(a.Wall, b.Wall) })
	return runs[1]
}

func decode[T any](t *testing.T, c cost) (result T) {
	t.Helper()
	check(t, json.Unmarshal(c.Output, &result))
	return result
}

func mebibytes(bytes int64) float64 { return ratio(bytes, 1<<20) }
