package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// edgeNode is a machine on which a daemon is started and stopped, beside a simulated Kylin.
// Tests start at 05:50 UTC on 2000-01-01.
type edgeNode struct {
	t       *testing.T
	dir     string
	kylin   *kylintest.Kylin
	sales   *kylintest.Project
	reload  chan *agent.Agent
	sigterm func() // returns once the daemon has

	mu   sync.Mutex
	told []summary.Run
}

func onEdgeNode(t *testing.T, test func(*testing.T, *edgeNode)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := &edgeNode{t: t, dir: t.TempDir(), kylin: kylintest.New(kylintest.Options{}), reload: make(chan *agent.Agent, 1)}
		n.kylin.SetUser(kylintest.User{Name: "autopilot", Password: "right"})
		n.sales = n.kylin.AddProject("sales", kylintest.Settings{DefaultDatabase: "DW"})
		n.sales.Grant("autopilot", kylintest.Admin)
		n.sales.AddTable(kylintest.Table{Name: "DW.ORDERS"})
		n.until("01-01 05:50")
		test(t, n)
	})
}

// agent runs at 06:00 UTC, unless the settings say otherwise.
func (n *edgeNode) agent(settings string) *agent.Agent {
	n.t.Helper()
	var files []string
	for i, text := range []string{
		"[connection]\nhost = http://kylin.invalid\nproject = sales\nusername = autopilot\npassword = right\n" +
			"[schedule]\ncron = 0 6 * * *\ntimezone = UTC\n[state]\ndir = " + n.dir,
		"[log]\n" + settings,
	} {
		files = append(files, filepath.Join(n.dir, fmt.Sprint(i, ".ini")))
		if err := os.WriteFile(files[i], []byte(text), 0o600); err != nil {
			n.t.Fatal(err)
		}
	}
	loaded, err := config.Load(files, func(string) string { return "" })
	if err != nil {
		n.t.Fatal(err)
	}
	a, err := agent.New(loaded, agent.Options{Transport: n.kylin})
	if err != nil {
		n.t.Fatal(err)
	}
	return a
}

func (n *edgeNode) scheduled(settings string) *agent.Agent {
	n.t.Helper()
	a := n.agent(settings)
	if err := a.CheckSchedule(); err != nil {
		n.t.Fatal(err)
	}
	return a
}

func (n *edgeNode) start(settings string) {
	n.t.Helper()
	daemon := agent.Daemon{Agent: n.scheduled(settings), Reload: n.reload, Ran: func(_ *agent.Agent, run summary.Run) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.told = append(n.told, run)
	}}
	ctx, cancel := context.WithCancel(n.t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { daemon.Serve(ctx) })
	n.sigterm = func() { cancel(); serving.Wait() }
	n.t.Cleanup(n.sigterm)
}

const edgeNodeTime = "01-02 15:04"

// until waits for a time in UTC, such as "01-31 06:00".
func (n *edgeNode) until(when string) {
	n.t.Helper()
	at, err := time.Parse("2006-"+edgeNodeTime, "2000-"+when)
	if err != nil {
		n.t.Fatal(err)
	}
	time.Sleep(time.Until(at))
	synctest.Wait()
}

// wantTold checks when, in UTC, the runs and checks began that the daemon has told of. It returns them.
func (n *edgeNode) wantTold(times ...string) []summary.Run {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	var got []string
	for _, run := range n.told {
		got = append(got, run.Started.Format(edgeNodeTime))
	}
	if !slices.Equal(got, times) {
		n.t.Fatalf("told of runs at %q, want %q", got, times)
	}
	return slices.Clone(n.told)
}

// demand has the next run make a model, whose build takes ten minutes.
func (n *edgeNode) demand() {
	for range 3 {
		n.sales.Ask("ann", "SELECT REGION, SUM(AMOUNT) FROM ORDERS GROUP BY REGION")
	}
}

func (n *edgeNode) wantOnline(want bool) {
	n.t.Helper()
	if m, found := n.sales.Model("AUTOPILOT_ORDERS_1"); !found || m.Online != want {
		n.t.Fatalf("at %s the model exists: %t, and is online: %t, want %t", time.Now().UTC(), found, m.Online, want)
	}
}

// up keeps a daemon up between two times.
func (n *edgeNode) up(settings, from, to string) {
	n.t.Helper()
	n.until(from)
	n.start(settings)
	n.until(to)
	n.sigterm()
}

const berlinNights = "[schedule]\ncron = 30 2 * * *\ntimezone = Europe/Berlin"

func TestDaemonRunsOnceOnTheDayThatSkipsItsHour(t *testing.T) {
	onEdgeNode(t, func(_ *testing.T, n *edgeNode) {
		n.up(berlinNights, "03-26 00:20", "03-26 01:40")
		n.up(berlinNights, "03-27 00:20", "03-27 00:40")
		n.wantTold("03-26 01:00", "03-27 00:30")
	})
}

func TestDaemonRunsOnceOnTheDayThatRepeatsItsHour(t *testing.T) {
	onEdgeNode(t, func(_ *testing.T, n *edgeNode) {
		n.up(berlinNights, "10-29 00:20", "10-29 01:40")
		n.up(berlinNights, "10-29 01:45", "10-29 01:50") // the second 02:30 was not missed either
		n.up(berlinNights, "10-30 01:20", "10-30 01:40")
		n.wantTold("10-29 00:30", "10-30 01:30")
	})
}

func TestDaemonCatchesUpOnce(t *testing.T) {
	onEdgeNode(t, func(_ *testing.T, n *edgeNode) {
		n.up("", "01-01 05:50", "01-01 05:55") // down from before its first run
		n.up("", "01-05 22:00", "01-05 22:10")
		n.up("", "01-06 05:50", "01-06 06:10")
		n.wantTold("01-05 22:00", "01-06 06:00")
	})
}

func TestDaemonWaitsForAHeldLock(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		n.start("")
		n.until("01-01 05:59")
		unlock, err := statedir.Dir(n.dir).LockRun(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		n.until("01-01 06:10")
		n.wantTold()
		unlock()
		n.until("01-01 06:20")
		n.wantTold("01-01 06:10")
	})
}

func TestDaemonRunsWhenKylinIsBack(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		n.start("")
		n.until("01-01 05:58")
		n.kylin.Restart(20 * time.Minute)
		n.until("01-01 06:30")
		n.mu.Lock()
		defer n.mu.Unlock()
		last := len(n.told) - 1
		if last < 1 || last > 2 || !n.told[0].Failed() || !n.told[last-1].Failed() || n.told[last].Failed() {
			t.Errorf("want the outage told once for the run and at most once for the checks, and then one run; got %+v", n.told)
		}
	})
}

func TestDaemonReloadsWhileIdle(t *testing.T) {
	onEdgeNode(t, func(_ *testing.T, n *edgeNode) {
		n.start("")
		n.until("01-01 05:52")
		n.reload <- n.scheduled("[schedule]\ncron = 55 5 * * *")
		n.until("01-01 06:05")
		n.wantTold("01-01 05:55")
	})
}

func TestDaemonReloadsAfterTheRunUnderWay(t *testing.T) {
	onEdgeNode(t, func(_ *testing.T, n *edgeNode) {
		n.demand()
		n.start("")
		n.until("01-01 06:05")
		n.reload <- n.scheduled("[schedule]\ncron = 30 6 * * *")
		n.until("01-01 06:25")
		n.wantOnline(true)
		n.until("01-01 06:35")
		n.wantTold("01-01 06:00", "01-01 06:30")
	})
}

func TestDaemonTakesAModelOfflineBetweenRuns(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		failLook := func(kylintest.Look) kylintest.LookFault { return kylintest.LookFails }
		n.kylin.SetFaults(kylintest.Faults{Look: failLook})
		n.demand()
		n.start("[schedule]\ncron = 0 * * * *\n[models]\nrefresh_after = 50m\nstale_after = 100m")
		n.until("01-01 06:30")
		n.kylin.SetFaults(kylintest.Faults{Look: failLook, FailBuild: func(kylintest.Build) bool { return true }})
		n.until("01-01 07:39")
		n.wantOnline(true)
		n.until("01-01 07:41")
		n.wantOnline(false)
		actions := n.wantTold("01-01 06:00", "01-01 07:00", "01-01 07:40")[2].Projects[0].Actions
		if len(actions) != 1 || actions[0].Kind != state.TakeOffline {
			t.Errorf("the check told of %+v", actions)
		}
		n.kylin.SetFaults(kylintest.Faults{})
		n.until("01-01 08:20")
		n.wantOnline(true)
	})
}

func TestDaemonTriesARefusedPasswordOnce(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		const often = "[schedule]\ncron = @every 20s\n"
		const wrong = often + "[connection]\npassword = wrong"
		n.start(wrong)
		n.until("01-01 05:51")
		n.reload <- n.scheduled(wrong)
		n.until("01-01 05:52")
		n.sigterm()
		n.start(wrong)
		n.until("01-01 05:53")
		if stats := n.kylin.Stats(); stats.RefusedLogins != 1 || stats.Requests != 1 {
			t.Errorf("%d refused logins in %d requests, want one", stats.RefusedLogins, stats.Requests)
		}
		n.reload <- n.scheduled(often)
		synctest.Wait()
		n.mu.Lock()
		defer n.mu.Unlock()
		if last := n.told[len(n.told)-1]; last.Failed() || !strings.Contains(n.told[0].Error, "refused") {
			t.Errorf("want a refusal, and a run as soon as the password is mended; got %+v", n.told)
		}
	})
}

func TestDaemonStopsDuringABuildAndAdoptsIt(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		n.demand()
		n.start("")
		n.until("01-01 06:05")
		n.sigterm()
		if run := n.wantTold("01-01 06:00")[0]; !run.Stopped || run.Failed() || run.Ended.Minute() != 5 {
			t.Errorf("want a clean stop at once, got %+v", run)
		}
		if jobs := n.sales.Jobs(); len(jobs) != 1 || jobs[0].Status != "RUNNING" {
			t.Fatalf("want one job left running, got %+v", jobs)
		}
		n.start("")
		n.until("01-01 06:20")
		n.wantTold("01-01 06:00", "01-01 06:05")
		n.wantOnline(true)
		if jobs := n.sales.Jobs(); len(jobs) != 1 {
			t.Errorf("want no second job, got %+v", jobs)
		}
	})
}

func TestDaemonRefusesASchedule(t *testing.T) {
	onEdgeNode(t, func(t *testing.T, n *edgeNode) {
		for settings, want := range map[string]string{
			"[schedule]\ncron =":                "needs [schedule] cron",
			"[schedule]\ncron = 0 6 * * MON":    "up to 7d00h between runs",
			"[models.sales]\nstale_after = 23h": "stale_after of sales is 23h00m",
		} {
			if err := n.agent(settings).CheckSchedule(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", settings, err, want)
			}
		}
	})
}
