// Package approval is the plan that an administrator reads and approves, and the rule that holds `apply` to it.
package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Format names the layout of a plan's file.
const Format = "kylin-autopilot plan 1"

// Plan is what a run would create, add and drop. It holds no SQL, so it can go into a ticket.
type Plan struct {
	Format       string    `json:"format"`
	Installation string    `json:"installation"` // the ledger that has the shapes
	Made         time.Time `json:"made"`
	Projects     []Project `json:"projects"`
	Checksum     string    `json:"checksum"` // it shows damage, and is no signature
}

// Project is one project's part of a plan.
type Project struct {
	Name    string   `json:"project"`
	Actions []Action `json:"actions"`
}

// Action is one thing to approve. Its builds and checks come with it.
type Action struct {
	ID    string     `json:"id"`
	Kind  state.Kind `json:"kind"`
	Model state.Ref  `json:"model"`
	state.Cause
	Shapes []sqlshape.ID `json:"shapes,omitzero"`
	state.Outline
	Bounds Bounds `json:"bounds"`
}

// Bounds are the most that an action may do.
type Bounds struct {
	NewModels      []state.Graph `json:"new_models,omitzero"`
	Extensions     []state.Added `json:"extensions,omitzero"`
	Recommendation int64         `json:"recommendation,omitzero"`
	Drops          []int64       `json:"drops,omitzero"`
}

// Needed reports whether a kind of action has to be approved. The others follow from these, or keep answers right and fresh.
func Needed(kind state.Kind) bool {
	return slices.Contains([]state.Kind{state.Create, state.Extend, state.Approve, state.Drop, state.Retire}, kind)
}

// ID names an action. The same action has the same id in the next plan.
func ID(project string, a state.Action) string {
	return digest(fmt.Append(nil, strings.ToLower(project), a.Kind, a.Model, slices.Sorted(slices.Values(a.Shapes)), a.Item, a.Indexes))[:8]
}

// For lists those of a project's actions that have to be approved.
func For(project string, actions []state.Action) Project {
	p := Project{Name: project, Actions: []Action{}}
	for _, a := range actions {
		if Needed(a.Kind) {
			p.Actions = append(p.Actions, Action{ID: ID(project, a), Kind: a.Kind, Model: a.Model, Cause: a.Cause, Shapes: a.Shapes, Outline: a.Outline,
				Bounds: Bounds{NewModels: a.Outline.NewModels, Extensions: a.Outline.Extensions, Recommendation: a.Item, Drops: a.Indexes}})
		}
	}
	return p
}

// New seals a plan.
func New(installation string, made time.Time, projects []Project) Plan {
	p := Plan{Format: Format, Installation: installation, Made: made.UTC().Truncate(time.Second), Projects: projects}
	p.Checksum = p.checksum()
	return p
}

// checksum goes by the content, since a ticket system may change spaces and line ends.
func (p Plan) checksum() string {
	p.Checksum = ""
	text, _ := json.Marshal(p) // it has no value that can fail
	return digest(text)
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Parse reads a plan's file, and refuses one that is damaged or has been edited.
func Parse(text []byte) (Plan, error) {
	var p Plan
	switch err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &p); {
	case err != nil:
		return Plan{}, fmt.Errorf("it is damaged, or is no plan: %w", err)
	case p.Format != Format:
		return Plan{}, errors.New("it is no plan of this version of kylin-autopilot; make one with `plan --output FILE`")
	case p.Checksum != p.checksum():
		return Plan{}, errors.New("it is damaged, or has been edited; to apply only some actions, name their ids after the file")
	}
	return p, nil
}

// Choose returns the actions with these ids, or all if there is no id, by project.
func (p Plan) Choose(ids []string) (map[string]Approved, error) {
	chosen, found := map[string]Approved{}, map[string]bool{}
	for _, project := range p.Projects {
		for _, a := range project.Actions {
			if len(ids) == 0 || slices.Contains(ids, a.ID) {
				chosen[project.Name], found[a.ID] = append(chosen[project.Name], a), true
			}
		}
	}
	for _, id := range ids {
		if !found[id] {
			return nil, fmt.Errorf("the plan has no action %q", id)
		}
	}
	return chosen, nil
}

// Text is the plan for people.
func (p Plan) Text() string {
	var b strings.Builder
	for _, project := range p.Projects {
		fmt.Fprintf(&b, "%s: %s\n", project.Name, human.Count(len(project.Actions), "action"))
		for _, a := range project.Actions {
			fmt.Fprintln(&b, human.Line(fmt.Sprintf("  %s  %s %s: %s", a.ID, a.Kind, a.Model.Name, a.Explain())))
			for _, line := range a.Lines() {
				fmt.Fprintln(&b, "            "+human.Line(line))
			}
		}
	}
	return b.String()
}
