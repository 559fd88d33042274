package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// scratch is a project that held nothing when the suite began.
type scratch struct {
	target
	client  *kylinapi.Client
	api     *kylinapi.Project
	account string
	began   time.Time
}

func (t target) authorization() string {
	return kylinapi.BasicAuth(t.user, t.password)
}

// claim refuses a project in which the agent could touch anything that the suite did not make. It only reads.
func claim(ctx context.Context, t target) (*scratch, error) {
	s := &scratch{target: t, began: t.clock.Now(), client: kylinapi.New(kylinapi.Options{URL: t.url, Authorization: t.authorization(), Transport: t.transport})}
	account, err := s.client.Login(ctx)
	if err != nil {
		return nil, err
	}
	info, err := s.client.Project(t.project).Info(ctx)
	if err != nil {
		return nil, err
	}
	s.account, s.project, s.api = account.Name, info.Name, s.client.Project(info.Name)
	if err := s.inUse(ctx); err != nil {
		return nil, fmt.Errorf("%s cannot serve as a scratch project: %w", s.project, err)
	}
	return s, nil
}

func (s *scratch) inUse(ctx context.Context) error {
	if role, err := s.api.Role(ctx); err != nil {
		return err
	} else if !role.Admin() {
		return fmt.Errorf("%s is not its ADMIN, and cannot see who else uses it", s.account)
	}
	if models, err := kylinapi.Collect(s.api.Models(ctx, kylinapi.ModelFilter{Lite: true})); err != nil {
		return err
	} else if len(models) > 0 {
		return fmt.Errorf("it has the model %s", models[0].Name)
	}
	if jobs, err := kylinapi.Collect(s.api.Jobs(ctx, kylinapi.Unfinished)); err != nil {
		return err
	} else if len(jobs) > 0 {
		return fmt.Errorf("it has the unfinished job %s", jobs[0].ID)
	}
	for query, err := range s.api.History(ctx, s.since(s.began.AddDate(0, 0, -7))) {
		if err != nil {
			return err
		} else if !strings.EqualFold(query.User, s.account) {
			return fmt.Errorf("%s has queried it within a week", query.User)
		}
	}
	return nil
}

func (s *scratch) since(from time.Time) kylinapi.HistoryFilter {
	return kylinapi.HistoryFilter{From: from, To: s.clock.Now().AddDate(0, 0, 1)}
}

// cleanUp goes by what Kylin holds, and so also finds what a write with a lost reply made.
func (s *scratch) cleanUp(ctx context.Context) error {
	jobs, jobsErr := kylinapi.Collect(s.api.Jobs(ctx, kylinapi.Unfinished))
	models, modelsErr := kylinapi.Collect(s.api.Models(ctx, kylinapi.ModelFilter{Lite: true}))
	errs := []error{jobsErr, modelsErr}
	for _, job := range jobs {
		if strings.EqualFold(job.Submitter, s.account) && strings.HasPrefix(string(job.Tag), "kylin-autopilot") {
			errs = append(errs, s.api.Discard(ctx, job.ID))
		}
	}
	for _, m := range models {
		if strings.EqualFold(m.Owner, s.account) && strings.HasPrefix(m.Name, "AUTOPILOT_") {
			errs = append(errs, s.api.DeleteModel(ctx, m.ID))
		}
	}
	return errors.Join(errs...)
}

func TestAProjectInUseIsRefused(t *testing.T) {
	addModel := func(name, owner string) func(simulation) {
		return func(s simulation) { s.scene.AddModel(kylintest.ModelSpec{Name: name, Owner: owner, Fact: "SSB.PART"}) }
	}
	for want, use := range map[string]func(simulation){
		"it has the model AUTOPILOT_PART_1": addModel("AUTOPILOT_PART_1", "TESTER"),
		"it has the model PARTS":            addModel("PARTS", "ANN"),
		"TESTER is not its ADMIN":           func(s simulation) { s.scene.Grant("TESTER", kylintest.Management) },
		"ANN has queried it":                func(s simulation) { s.scene.AskAt(s.clock.Now().AddDate(0, 0, -6), "ANN", s.sql.single) },
		"it has the unfinished job": func(s simulation) {
			must(must(claim(t.Context(), s.target)).api.Sample(t.Context(), "SSB.PART", kylinapi.JobOptions{}))
		},
	} {
		s := simulate()
		use(s)
		before := s.kylin.Stats().Writes
		if _, err := claim(t.Context(), s.target); err == nil || !strings.Contains(err.Error(), want) || s.kylin.Stats().Writes != before {
			t.Errorf("got %v after %d writes, want %q after none", err, s.kylin.Stats().Writes-before, want)
		}
	}
}

func TestAWalkThatFailsLeavesOnlyWhatOthersMade(t *testing.T) {
	s := simulate()
	w := &walk{scratch: must(claim(t.Context(), s.target)), ctx: t.Context(), state: t.TempDir(), logf: t.Logf}
	s.scene.AddModel(kylintest.ModelSpec{Name: "AUTOPILOT_PART_1", Owner: "ANN", Fact: "SSB.PART"})
	s.scene.AddModel(kylintest.ModelSpec{Name: "MINE", Owner: "TESTER", Fact: "SSB.PART", BaseIndexes: true})
	theirs := must(s.scene.Refresh("TESTER", "MINE"))
	s.kylin.SetFaults(kylintest.Faults{After: func(r kylintest.Request) kylintest.Fault {
		if r.Route == "POST /models/{}/segments/completion" {
			return kylintest.Lose
		}
		return kylintest.NoFault
	}})
	if err := attempt(func() { w.emptyModel(); w.oneIndex() }); err == nil || len(s.scene.Models()) != 3 {
		t.Fatalf("the walk should fail with its model saved: %v", err)
	}
	if err := w.cleanUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	if models := s.scene.Models(); len(models) != 2 || models[0].Owner != "ANN" || models[1].Name != "MINE" {
		t.Errorf("left %+v", models)
	}
	for _, job := range s.scene.Jobs() {
		if (job.Status == "DISCARDED") == (job.ID == theirs) {
			t.Errorf("the job on %s is %s", job.Model, job.Status)
		}
	}
}

func TestVariables(t *testing.T) {
	env := map[string]string{"KYLIN_LIVE_URL": "https://kylin.test:7070/kylin/", "KYLIN_LIVE_USER": "U", "KYLIN_LIVE_DATABASE": "DW", "KYLIN_LIVE_SQL_LEFT": "mine"}
	getenv := func(name string) string { return env[name] }
	if _, err := readTarget(getenv); err == nil || !strings.Contains(err.Error(), "KYLIN_LIVE_PASSWORD and KYLIN_LIVE_PROJECT") {
		t.Errorf("with half of the variables: %v", err)
	}
	env["KYLIN_LIVE_PASSWORD"], env["KYLIN_LIVE_PROJECT"] = "pw", "p"
	if got := must(readTarget(getenv)); got.url != "https://kylin.test:7070" || got.sql.left != "mine" || !strings.Contains(got.sql.single, "FROM DW.LINEORDER") {
		t.Errorf("got %+v", got)
	}
	env["KYLIN_LIVE_URL"] = "kylin.test:7070"
	if _, err := readTarget(getenv); err == nil {
		t.Error("an address with no scheme was taken")
	}
}
