package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// blogPrefix starts the names of the models that the blog's scripts left, with their old data.
const blogPrefix = "AUTO_MODEL_"

// admin is the administrator, and what they have ordered.
type admin struct {
	manual, oneJobInAll bool
	dailyBuildTime      time.Duration

	pausedAt  time.Time // zero unless there is a pause
	stoodDown struct{ from, until time.Time }
	undone    bool     // `retry` has yet to follow
	takenBack []string // the tables whose models `undo` deleted
}

// command runs beside the daemon. If it worked, then is told when it began.
func (s *site) command(name string, work func(context.Context, *agent.Agent) (summary.Run, error), then func(began time.Time)) {
	if s.down {
		return
	}
	s.event("agent: " + name)
	p, began := s.newProcess(), time.Now()
	p.command = name
	p.start(func(ctx context.Context, a *agent.Agent) {
		run, err := work(ctx, a)
		s.locked(func() {
			err = errors.Join(err, run.Err())
			s.note("    %s ends: %s", name, strings.ReplaceAll(fmt.Sprint(err), s.home, ""))
			if s.stayAwake(); err == nil && ctx.Err() == nil && then != nil {
				then(began)
			}
		})
	})
}

func (s *site) intervene() {
	oneOf(s, s.pause, s.pause, s.standDown, s.undo, s.adopt)()
}

func (s *site) pause() {
	discard := s.chance(0.5)
	s.command("pause", func(ctx context.Context, a *agent.Agent) (summary.Run, error) {
		_, err := a.Pause(ctx, "", 0)
		s.locked(func() {
			if err == nil && !s.down {
				s.pausedAt = cmp.Or(s.pausedAt, time.Now())
			}
			s.after(oneOf(s, 5*time.Minute, 20*time.Minute, day, siteStale+day), s.resume)
		})
		if err != nil || !discard {
			return summary.Run{}, err
		}
		return a.DiscardJobs(ctx, "")
	}, nil)
}

func (s *site) resume() {
	if s.down {
		s.after(time.Minute, s.resume)
		return
	}
	s.event("agent: resume")
	_, err := s.newProcess().agent.Resume("")
	s.must(err)
	s.pausedAt = time.Time{}
}

func (s *site) standDown() {
	s.command("stand-down", func(ctx context.Context, a *agent.Agent) (summary.Run, error) { return a.StandDown(ctx, "") }, func(began time.Time) {
		// A run that is late, or a command that starts later, may bring the models back.
		if tick := nextTick(0); s.ranAt.After(tick.Add(-day)) && s.clock.skew.get() == 0 && !s.manual && s.undisturbedSince(began.Add(-time.Minute)) {
			s.stoodDown.from, s.stoodDown.until = began, tick
		}
	})
}

func (s *site) undo() {
	s.undone = true
	s.command("undo", func(ctx context.Context, a *agent.Agent) (summary.Run, error) { return a.Undo(ctx, "", 0) }, nil)
}

func (s *site) retry() {
	s.takenBack = nil
	var shapes []string
	for _, f := range s.facts {
		for _, q := range f.reports {
			if !q.faulty {
				shapes = append(shapes, s.sql(f, q))
			}
		}
	}
	s.command("retry", func(ctx context.Context, a *agent.Agent) (summary.Run, error) {
		for _, sql := range shapes {
			if _, err := a.Retry(ctx, "", shapeOf(sql)); err != nil && !errors.As(err, new(agent.UsageError)) {
				return summary.Run{}, err
			}
		}
		return summary.Run{}, nil
	}, func(time.Time) { s.undone = false })
}

func (s *site) planAndApply() {
	s.command("plan", func(ctx context.Context, a *agent.Agent) (summary.Run, error) {
		plan, run, err := a.Plan(ctx, "")
		if err == nil {
			s.locked(func() {
				s.after(s.between(0, 5*time.Minute), func() {
					s.command("apply", func(ctx context.Context, a *agent.Agent) (summary.Run, error) { return a.Apply(ctx, "", plan, nil) }, nil)
				})
			})
		}
		return run, err
	}, nil)
}

func (s *site) addBlogModel(f *fact) {
	spec := kylintest.ModelSpec{Name: fmt.Sprint(blogPrefix, len(s.facts)), Fact: f.name, Indexes: []kylintest.IndexSpec{{SQL: s.sql(f, total)}}}
	f.project.AddModel(spec)
}

func (s *site) blogModels() (models []string) {
	for _, p := range s.projects {
		for _, m := range p.Models() {
			if strings.HasPrefix(m.Name, blogPrefix) {
				models = append(models, m.Name)
			}
		}
	}
	return models
}

func (s *site) adopt() {
	if len(s.blogModels()) > 0 {
		s.stoodDown.until = time.Time{}
		s.command("adopt", func(ctx context.Context, a *agent.Agent) (summary.Run, error) {
			return a.Adopt(ctx, "", config.Patterns{blogPrefix + "*"})
		}, nil)
	}
}

// morningRound is what the administrator does after each run.
func (s *site) morningRound() {
	switch {
	case !s.stormy && s.undone:
		s.retry()
	case len(s.blogModels()) > 0 && s.chance(0.5):
		s.adopt()
	case s.manual:
		s.planAndApply()
	}
}

// checkOrders judges something new, a job or a change to a model, by what the administrator has ordered.
func (s *site) checkOrders(what, model string, at time.Time) {
	if !s.pausedAt.IsZero() && at.After(s.pausedAt.Add(time.Second)) && s.hinderedAt.Before(s.pausedAt) {
		s.violate(peopleWin, "%s, on %s, during a pause", what, model)
	}
}

func (s *site) checkSiteChange(p *kylintest.Project, c kylintest.Change) {
	m, _ := p.Model(c.Model)
	if c.By == "alice" || time.Since(s.born) < time.Second {
		return
	}
	switch c.Kind {
	case kylintest.ModelCreated, kylintest.IndexAdded, kylintest.ModelPartitioned:
		s.checkOrders(string(c.Kind), c.Model, c.At)
		if c.Kind == kylintest.ModelCreated && slices.Contains(s.takenBack, m.Fact) && s.forgotAt.IsZero() {
			s.violate(peopleWin, "%s is made again after `undo`", c.Model)
		}
	case kylintest.SwitchedOnline:
		if c.At.Before(s.stoodDown.until) && s.meddled.Before(s.stoodDown.from.Add(-time.Hour)) && s.clock.skew.get() == 0 && s.undisturbedSince(s.stoodDown.from) {
			s.violate(answersStayRight, "%s comes online after stand-down, with no run", c.Model)
		}
	}
}

// checkSender judges a write by the command that sends it.
func (s *site) checkSender(r kylintest.Request) {
	command := s.sender.command
	designs := r.Route == "POST /models/model_suggestion" || r.Route == "POST /models/model_optimization"
	if command == "plan" || designs && s.manual && command == "" {
		s.violate(peopleWin, "%s, which nobody has approved", r.Route)
	}
	for _, f := range s.facts {
		for _, m := range f.project.Models() {
			switch deleted := r.Route == "DELETE /models/{}" && strings.HasSuffix(r.Path, m.ID); {
			case m.Fact != f.name:
			case r.Route == "DELETE /index_plans/index" && r.Query.Get("model") == m.ID && !f.misanswered && command != "undo":
				s.violate(nothingDropped, "an index of %s is dropped on a false alarm", m.Name)
			case deleted && strings.HasPrefix(m.Name, blogPrefix):
				s.checkAdopted(f, m)
			case deleted && command == "undo" && len(f.reports) <= min(len(m.Indexes), 2): // a report that needs another index may get a new model
				s.takenBack = append(s.takenBack, f.name)
			}
		}
	}
}

func (s *site) checkAdopted(f *fact, m kylintest.Model) {
	backups, _ := filepath.Glob(filepath.Join(s.stateDir(), "backups", "*-"+m.Name+"-*"))
	replaced := slices.ContainsFunc(f.project.Models(), func(own kylintest.Model) bool { return own.Fact == m.Fact && own.ID != m.ID })
	if s.sender.command != "adopt" || len(backups) == 0 || f.hitBlog && s.forgotAt.IsZero() && !replaced {
		s.violate(nothingDropped, "%s is deleted with no `adopt`, no backup, or nothing in its place", m.Name)
	}
}
