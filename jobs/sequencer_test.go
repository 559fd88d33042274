package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var errDown = errors.New("down")

type job struct {
	name     string
	own      bool
	ends     time.Time
	failures int
	resumed  bool
	status   kylinapi.JobStatus
}

// cluster runs each job for the same time, and logs what the sequencer asks of it.
type cluster struct {
	length   time.Duration
	queue    []*job
	jobs     []*job
	downFor  func(time.Duration) bool
	began    time.Time
	log      []string
	polls    int
	mostBusy int
	idle     time.Duration // the longest wait of a free cluster for a submission
}

func (c *cluster) Poll(context.Context) (state jobs.State, _ error) {
	if c.polls++; c.downFor != nil && c.downFor(time.Since(c.began)) {
		return state, errDown
	}
	for _, j := range c.jobs {
		if j.status.Active() && !time.Now().Before(j.ends) {
			if j.status = kylinapi.JobFinished; j.failures > 0 {
				j.status, j.failures = kylinapi.JobFailed, j.failures-1
			}
		}
		if j.status.Active() {
			state.Active++
		}
		if j.own && !j.status.Final() {
			state.Own = append(state.Own, jobs.Job{Job: kylinapi.Job{ID: j.name, Status: j.status}, Resumed: j.resumed})
		}
	}
	state.Queued, c.mostBusy = len(c.queue) > 0, max(c.mostBusy, state.Active)
	return state, nil
}

func (c *cluster) Submit(context.Context) (bool, error) {
	if n := len(c.jobs); n > 0 {
		c.idle = max(c.idle, time.Since(c.jobs[n-1].ends))
	}
	c.jobs, c.queue = append(c.jobs, c.queue[0]), c.queue[1:]
	c.start("submit", c.jobs[len(c.jobs)-1])
	return true, nil
}

func (c *cluster) start(how string, j *job) {
	j.own, j.status, j.ends = true, kylinapi.JobRunning, time.Now().Add(c.length)
	c.log = append(c.log, how+" "+j.name)
}

func (c *cluster) find(name string) *job {
	return c.jobs[slices.IndexFunc(c.jobs, func(j *job) bool { return j.name == name })]
}

func (c *cluster) Resume(_ context.Context, j jobs.Job) error {
	c.find(j.ID).resumed = true
	c.start("resume", c.find(j.ID))
	return nil
}

func (c *cluster) GiveUp(_ context.Context, j jobs.Job) error {
	c.find(j.ID).status, c.log = kylinapi.JobDiscarded, append(c.log, "discard "+j.ID)
	return nil
}

func (*cluster) Passing(err error) bool                   { return errors.Is(err, errDown) }
func (*cluster) Waiting(jobs.State, time.Duration, error) {}

func TestSequencer(t *testing.T) {
	ab := func() []*job { return []*job{{name: "a"}, {name: "b"}} }
	opensAfter := func(d time.Duration) func(time.Duration) time.Duration {
		return func(passed time.Duration) time.Duration { return max(d-passed, 0) }
	}
	for _, c := range []struct {
		name     string
		cluster  cluster
		theirs   time.Duration // somebody's job runs for so long
		slots    int
		window   func(time.Duration) time.Duration
		log      string
		mostBusy int
		err      error
	}{
		{name: "one at a time, after a running job", cluster: cluster{queue: ab()}, theirs: time.Hour, log: "[submit a submit b]", mostBusy: 1},
		{name: "nothing to do waits for nobody", theirs: 100 * time.Hour, log: "[]", mostBusy: 1},
		{name: "two slots", cluster: cluster{queue: ab()}, slots: 2, log: "[submit a submit b]", mostBusy: 2},
		{name: "one failure", cluster: cluster{queue: []*job{{name: "a", failures: 1}}}, log: "[submit a resume a]", mostBusy: 1},
		{name: "two failures", cluster: cluster{queue: []*job{{name: "a", failures: 2}, {name: "b"}}}, log: "[submit a resume a discard a submit b]", mostBusy: 1},
		{name: "a paused job is left", cluster: cluster{queue: ab()[1:], jobs: []*job{{name: "a", own: true, status: kylinapi.JobPaused}}}, log: "[submit b]", mostBusy: 1},
		{name: "outage", cluster: cluster{queue: ab(), downFor: func(d time.Duration) bool { return d > time.Minute && d < 3*time.Hour }}, log: "[submit a submit b]", mostBusy: 1},
		{name: "outage to the end", cluster: cluster{queue: ab(), downFor: func(d time.Duration) bool { return d > time.Minute }}, log: "[submit a]", mostBusy: 1, err: jobs.ErrDeadline},
		{name: "down from the start", cluster: cluster{queue: ab(), downFor: func(time.Duration) bool { return true }}, log: "[]", err: errDown},
		{name: "never free", cluster: cluster{queue: ab()}, theirs: 100 * time.Hour, log: "[]", mostBusy: 1, err: jobs.ErrDeadline},
		{name: "window opens", cluster: cluster{queue: ab()}, window: opensAfter(2 * time.Hour), log: "[submit a submit b]", mostBusy: 1},
		{name: "window opens too late", cluster: cluster{queue: ab()}, window: opensAfter(13 * time.Hour), log: "[]", err: jobs.ErrWindowClosed},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if c.theirs > 0 {
					c.cluster.jobs = []*job{{status: kylinapi.JobRunning, ends: time.Now().Add(c.theirs)}}
				}
				c.cluster.length = 10 * time.Minute
				err := run(t, &c.cluster, max(c.slots, 1), c.window)
				if got := fmt.Sprint(c.cluster.log); got != c.log || c.cluster.mostBusy != c.mostBusy || !errors.Is(err, c.err) {
					t.Errorf("got %s, %d at once, %v; want %s, %d, %v", got, c.cluster.mostBusy, err, c.log, c.mostBusy, c.err)
				}
			})
		})
	}
}

func run(t *testing.T, c *cluster, slots int, window func(time.Duration) time.Duration) error {
	c.began = time.Now()
	return jobs.Sequencer{Clock: jobs.WallClock{}, MaxConcurrent: slots, Deadline: c.began.Add(12 * time.Hour), Window: func(now time.Time) time.Duration {
		if window == nil {
			return 0
		}
		return window(now.Sub(c.began))
	}}.Run(t.Context(), c)
}

// On the fake clock these figures are exact.
func TestPace(t *testing.T) {
	for _, c := range []struct {
		length, idle time.Duration
		polls        int
	}{{2 * time.Second, time.Second, 12}, {time.Hour, 14 * time.Second, 300}} {
		synctest.Test(t, func(t *testing.T) {
			cluster := &cluster{length: c.length, queue: []*job{{}, {}, {}}}
			if err := run(t, cluster, 1, nil); err != nil || cluster.idle > c.idle || cluster.polls > 3*c.polls {
				t.Errorf("%s jobs: %s idle, %d polls for three, %v", c.length, cluster.idle, cluster.polls, err)
			}
		})
	}
}
