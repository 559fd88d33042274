package step

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/adopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/prune"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// adoptedHistory is how far back the hits on a model are read. Kylin keeps less, unless it is set to.
const adoptedHistory = 400 * plan.Day

// Adopt replaces people's models with the agent's own. It takes one set of joins at a time, because
// their queries are pushed down meanwhile. It goes by what Kylin holds, so it can be run again after a crash.
type Adopt struct {
	Base
	Executor   execute.Executor
	Patterns   config.Patterns
	Accelerate func(context.Context, Scope) error

	samples map[sqlshape.ID]string
}

// Mark takes over the matching models of another installation, as they are. It comes before the preflight, which refuses them.
// It returns their ids.
func (s *Adopt) Mark(ctx context.Context) (map[string]bool, error) {
	if err := cmp.Or(s.Kylin.Models(ctx, ""), s.Kylin.Configs(ctx, "")); err != nil {
		return nil, err
	}
	marked := map[string]bool{}
	for _, a := range adopt.From(s.Store.Facts()).Marks(s.Patterns) {
		if _, err := s.Executor.Do(ctx, a); err != nil {
			return nil, err
		}
		marked[a.Model.ID] = true
		s.Store.NoteAdopted(a.Model.ID)
		s.Report.Notice(a.Model.Name + " was another installation's. It keeps its indexes, and is loaded again as this one's.")
	}
	return marked, nil
}

// Run is the step.
func (s *Adopt) Run(ctx context.Context) error {
	var twins []*state.Model
	planner, shapes := adopt.From(s.Store.Facts()), map[string][]sqlshape.ID{}
	s.samples = map[sqlshape.ID]string{}
	for _, m := range planner.Models {
		if m.Own() || !s.Patterns.Match(m.Name) {
			continue
		}
		if cause := planner.Refusal(m); cause.Exists() {
			s.Report.Fail(fmt.Errorf("%s is not adopted: %s. %s", m.Name, cause.Explain(), cause.Reason.Next()))
			continue
		}
		hit, err := s.readHits(ctx, m)
		if err != nil {
			return err
		}
		twins, shapes[m.ID] = append(twins, m), hit
	}
	if err := cmp.Or(s.nameSnapshots(ctx, twins), s.learnJobCosts(ctx)); err != nil {
		return err
	}
	for _, g := range adopt.Groups(twins, shapes) {
		err := cmp.Or(execute.Withhold(s.Store.Halt()), context.Cause(ctx))
		if err == nil || s.DryRun {
			err = s.replace(ctx, g)
		}
		if fault.Fatal(err) || execute.Withheld(err).Exists() {
			return err
		}
		s.Report.Fail(err)
	}
	return nil
}

// readHits returns the shapes that have hit a model, with those that an earlier try has found.
func (s *Adopt) readHits(ctx context.Context, m *state.Model) ([]sqlshape.ID, error) {
	s.progress("reading the queries of %s", m.Name)
	f := s.Store.Facts()
	from := f.Now.Add(-adoptedHistory)
	rules := workload.Rules{Database: f.Kylin.DefaultDatabase, Zone: f.Kylin.Zone(), Ours: func(id string, _ int64) bool { return id == m.ID }}
	tally := workload.NewTally(rules, workload.Cursor{From: from}, f.Now)
	if err := s.Kylin.Tally(ctx, tally, from, []string{m.Name}, func(int64) {}); err != nil {
		return nil, err
	}
	h := tally.Harvest()
	s.Store.SeeUse(h.Tables)
	for id, seen := range h.Shapes {
		s.samples[id] = seen.Sample
	}
	for _, segment := range m.Segments { // no pushdown has told how large a row is
		s.Store.SeeScan(m.Record.Graph.Fact, workload.Demand{ScannedBytes: segment.SourceSize, ScannedRows: segment.SourceRows})
	}
	return slices.AppendSeq(slices.Clone(f.Adoptions[m.ID].Shapes), maps.Keys(h.Shapes)), nil
}

// nameSnapshots only tells of them, since deleting one needs a project setting, and other models may use it.
func (s *Adopt) nameSnapshots(ctx context.Context, twins []*state.Model) error {
	if !slices.ContainsFunc(twins, func(m *state.Model) bool { return len(m.Joins) > 0 }) {
		return nil
	}
	if err := s.Kylin.SnapshotsOnce(ctx); err != nil {
		return err
	}
	f := s.Store.Facts()
	for _, table := range adopt.From(f).Snapshots(twins) {
		s.Report.Notice(fmt.Sprintf("%s has a lookup snapshot from %s. It outlives the models, and answers queries on that table with the rows of that time. "+
			"Delete it in Kylin, with snapshot management switched on in the project's settings.", table, human.Time(f.Snapshots[table])))
	}
	return nil
}

func (s *Adopt) replace(ctx context.Context, g adopt.Group) error {
	only, err := s.begin(ctx, g)
	switch {
	case err != nil:
		return err
	case len(g.Shapes) == 0:
	case s.DryRun:
		err = execute.All(ctx, s.Executor, adopt.From(s.Store.Facts()).Replacement(g))
	default:
		if err = s.Accelerate(ctx, only); !fault.Fatal(err) {
			s.Report.Fail(err)
			err = s.confirm(ctx, g)
		}
	}
	for i := 0; err == nil && i < len(g.Twins); i++ {
		err = s.retire(ctx, g.Twins[i].ID, len(g.Shapes))
	}
	return err
}

// begin asks for the shapes, and takes the twins offline. While they are online, Kylin prefers to extend them, and lets them answer.
func (s *Adopt) begin(ctx context.Context, g adopt.Group) (Scope, error) {
	only := Scope{Shapes: map[sqlshape.ID]bool{}}
	var submitted []ledger.Change
	for _, id := range g.Shapes {
		shape, _, err := s.Store.Ledger.Shape(id)
		if err != nil {
			return only, err
		}
		only.Shapes[id] = true
		if m := s.Store.Model(shape.ModelID); m == nil || !m.Own() || !shape.Reason.Served() {
			submitted = append(submitted, ledger.Submit(id, cmp.Or(s.samples[id], shape.Sample)))
		}
	}
	var offline []state.Action
	for _, m := range g.Twins {
		s.Store.Adoptions.Put(m.ID, state.Adoption{WasOnline: m.Online() || s.Store.Adoptions.Get(m.ID).WasOnline, Shapes: g.Shapes})
		if m.Online() {
			offline = append(offline, state.Action{Kind: state.TakeOffline, Cause: state.Cause{Reason: reason.Adopted}, Model: m.Ref()})
		}
	}
	if err := s.Store.Save(submitted...); err != nil {
		return only, err
	}
	return only, execute.All(ctx, s.Executor, offline...)
}

// confirm fails unless the agent's models answer all of the shapes. If they answer none, the twins go back online.
// Otherwise they stay offline, since Kylin might prefer their old data to the new.
func (s *Adopt) confirm(ctx context.Context, g adopt.Group) error {
	planner, answered, missing := adopt.From(s.Store.Facts()), false, 0
	var first string
	for _, id := range g.Shapes {
		shape, _, err := s.Store.Ledger.Shape(id)
		if err != nil {
			return err
		}
		answered = answered || planner.Answers(shape)
		if cause := planner.Missing(shape); cause.Exists() {
			missing, first = missing+1, cmp.Or(first, fmt.Sprintf("%s: %s. %s", id, cause.Explain(), cause.Reason.Next()))
		}
	}
	if missing == 0 {
		return nil
	}
	for _, m := range g.Twins {
		stands := "offline"
		if !answered && s.Store.Adoptions.Get(m.ID).WasOnline {
			if _, err := s.Executor.Do(ctx, state.Action{Kind: state.BringOnline, Cause: state.Because(reason.Requested, "nothing replaces it yet"), Model: m.Ref()}); err != nil {
				return err
			}
			stands = "online"
			s.Store.Adoptions.Put(m.ID, state.Adoption{Shapes: g.Shapes})
		}
		s.Report.Notice(fmt.Sprintf("%s is kept, and is %s.", m.Name, stands))
	}
	return fmt.Errorf("%s is not replaced, because the agent does not answer %d of %s; the first is %s Then run `adopt` again",
		g.Twins[0].Name, missing, human.Count(len(g.Shapes), "shape"), first)
}

// retire looks at a twin once more, since its owner may have worked on it meanwhile.
func (s *Adopt) retire(ctx context.Context, id string, shapes int) error {
	if err := s.Kylin.Jobs(ctx); err != nil {
		return err
	}
	m, err := s.Kylin.Model(ctx, id)
	if err != nil || m == nil {
		return err
	}
	f := s.Store.Facts()
	if cause := adopt.From(f).Refusal(m); cause.Exists() {
		return fmt.Errorf("%s is not deleted: %s", m.Name, cause.Explain())
	} else if m.Online() && !s.DryRun || !s.Patterns.Match(m.Name) {
		return fmt.Errorf("%s is not deleted, because it was switched online or renamed meanwhile; stop whatever builds it, and run `adopt` again", m.Name)
	}
	cause := state.Cause{Reason: reason.Adopted}
	if shapes == 0 {
		cause.Detail = "no query in Kylin's history has hit it"
	}
	a := prune.From(f).Retirement(m, cause)
	a.Dropped = nil // the backup has them, and they were not dropped for want of use
	if _, err := s.Executor.Do(ctx, a); err != nil {
		return err
	}
	s.Store.Adoptions.Delete(id)
	return nil
}
