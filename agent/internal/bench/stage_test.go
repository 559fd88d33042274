package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	account  = "autopilot"
	password = "simulated-only"
	analyst  = "analyst"

	day     = 24 * time.Hour
	latency = 50 * time.Millisecond

	// inProcess is the address of a Kylin that is reached with no socket.
	inProcess = "http://kylin.invalid:7070"
)

// instantBuilds keeps a run on the real clock short.
var instantBuilds = kylintest.Options{Costs: kylintest.Costs{Build: kylintest.Stages(0, 0)}}

// ampleStorage is for partitioned models: the simulator gives an index its whole size in each segment.
var ampleStorage = kylintest.Settings{StorageQuota: 1 << 60}

// stage is a simulated Kylin, and the settings and state of an agent for it. In a synctest bubble both run on simulated time.
type stage struct {
	t        *testing.T
	rand     *rand.Rand
	kylin    *kylintest.Kylin
	projects []*kylintest.Project
	url, dir string
	settings string // beyond the connection and the state folder
}

func newStage(t *testing.T, options kylintest.Options) *stage {
	s := &stage{t: t, rand: newRand(1), kylin: kylintest.New(options), url: inProcess, dir: t.TempDir()}
	s.kylin.SetUser(kylintest.User{Name: account, Password: password})
	return s
}

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, seed)) }

func projectName(n int) string { return fmt.Sprint("sales_", n) }

func (s *stage) addProject(tables int) *kylintest.Project {
	p := s.kylin.AddProject(projectName(len(s.projects)), kylintest.Settings{})
	p.Grant(account, kylintest.Admin)
	for n := range tables {
		p.AddTable(factTable(n))
	}
	s.projects = append(s.projects, p)
	return p
}

// listen puts Kylin on loopback, for other processes.
func (s *stage) listen() {
	server, err := s.kylin.Listen()
	check(s.t, err)
	s.t.Cleanup(func() { _ = server.Close() })
	s.url = server.URL
}

func (s *stage) addLatency() {
	s.kylin.SetFaults(kylintest.Faults{Before: func(kylintest.Request) kylintest.Fault {
		time.Sleep(latency)
		return kylintest.NoFault
	}})
}

func (s *stage) stateDir() string { return filepath.Join(s.dir, "state") }

func (s *stage) settingsFile() string {
	var names []string
	for _, p := range s.projects {
		names = append(names, p.Name())
	}
	host, port, _ := strings.Cut(strings.TrimPrefix(s.url, "http://"), ":")
	text := fmt.Sprintf("[connection]\nhost = http://%s\nport = %s\nproject = %s\nusername = %s\npassword = %s\n[state]\ndir = %s\n%s",
		host, port, strings.Join(names, ", "), account, password, s.stateDir(), s.settings)
	path := filepath.Join(s.dir, "autopilot.ini")
	check(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *stage) loadSettings() config.Settings {
	settings, err := config.Load([]string{s.settingsFile()}, func(string) string { return "" })
	check(s.t, err)
	return settings
}

func (s *stage) agent(progress func(string)) *agent.Agent {
	a, err := agent.New(s.loadSettings(), agent.Options{Transport: s.kylin, Progress: progress})
	check(s.t, err)
	return a
}

// run is one run of an agent in this process. It returns what the run did in the first project, and what it asked of Kylin.
func (s *stage) run() (summary.Project, kylintest.Stats) {
	s.t.Helper()
	before := s.kylin.Stats()
	run, err := s.agent(nil).Run(s.t.Context(), "")
	if check(s.t, err); run.Failed() {
		s.t.Fatal(run.Text())
	}
	used := s.kylin.Stats()
	used.Requests, used.Writes, used.BytesSent = used.Requests-before.Requests, used.Writes-before.Writes, used.BytesSent-before.BytesSent
	for route, n := range before.ByRoute {
		used.ByRoute[route] -= n
	}
	return run.Projects[0], used
}

func (s *stage) stateSize() (bytes int64) {
	files, err := os.ReadDir(s.stateDir())
	check(s.t, err)
	for _, file := range files {
		info, err := file.Info()
		check(s.t, err)
		bytes += info.Size()
	}
	return bytes
}
