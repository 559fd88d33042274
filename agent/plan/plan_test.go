package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) kylinapi.Millis { return kylinapi.Millis(noon.Add(-d).UnixMilli()) }

func facts() Facts {
	return Facts{Now: noon, Started: noon, Account: "bot", Settings: config.Defaults().Project}
}

func TestOwnership(t *testing.T) {
	for _, c := range []struct {
		name, owner, fact, partition string
		want                         bool
	}{
		{"AUTOPILOT_ORDERS_12", "BOT", "DW.ORDERS", "", true},
		{"autopilot_orders_1", "bot", "DW.ORDERS deleted", "", true},
		{"AUTOPILOT_A_B_1", "BOT", "DW.A$B", "", true},
		{"AUTOPILOT_ORDERS_1", "ANALYST", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_1", "BOT", "DW.ORDERS", "ORDERS.DT", false},
		{"AUTOPILOT_RETURNS_1", "BOT", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_1_clone", "BOT", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_", "BOT", "DW.ORDERS", "", false},
	} {
		if got := owns("bot", kylinapi.Model{Name: c.name, Owner: c.owner, Fact: c.fact, Partition: kylinapi.Partition{Column: c.partition}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestGraphsIgnoreAliasesAndOrder(t *testing.T) {
	join := func(kind, table, alias, foreign string) kylinapi.Join {
		return kylinapi.Join{Table: table, Alias: alias, On: kylinapi.JoinCondition{Type: kind, ForeignKey: []string{foreign}, PrimaryKey: []string{alias + ".ID"}}}
	}
	graph := func(joins ...kylinapi.Join) Graph { return GraphOf(kylinapi.Model{Fact: "DW.F", Joins: joins}) }
	shops, city, day := join("INNER", "DW.SHOPS", "S", "F.SHOP"), join("INNER", "DW.CITY", "C", "S.CITY"), join("LEFT", "DW.DAY", "D", "F.DT")
	respelt := graph(join("inner", "DW.CITY", "CITY", "SHOPS.CITY"), join("inner", "DW.SHOPS", "SHOPS", "O.SHOP"))
	if graph(shops, city).key() != respelt.key() || graph(shops).sameCore(graph(join("INNER", "DW.SHOPS", "S", "F.DEPOT"))) {
		t.Error("only tables, columns and join types should tell graphs apart")
	}
	if !graph(shops, day).contains(graph(shops)) || graph(shops).contains(graph(shops, day)) || graph(shops, city).contains(graph(shops)) {
		t.Error("a model should fit a query that leaves out left joins, and no others")
	}
}

func TestNamesStayNamesInProbes(t *testing.T) {
	if got, want := countProbe(`DW.A"; DROP TABLE B --`).SQL, `SELECT COUNT(*) FROM "DW"."A""; DROP TABLE B --"`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestProtect(t *testing.T) {
	refresh := func(age time.Duration) kylinapi.Job {
		return kylinapi.Job{ID: "j", Name: kylinapi.JobRefresh, Created: ago(age), Submitter: "BOT", Tag: TagPrefix + "1"}
	}
	build, untagged := refresh(time.Hour), refresh(4*day)
	build.Name, untagged.Tag = "INDEX_BUILD", ""
	for _, c := range []struct {
		name, status string
		age          time.Duration
		offline      reason.Reason
		job          kylinapi.Job
		want         string
	}{
		{"fresh", "ONLINE", 3*day - time.Second, "", build, "[]"},
		{"stale, with an index build", "WARNING", 3 * day, "", build, "[discard take_offline]"},
		{"stale, with a recent refresh", "ONLINE", 4 * day, "", refresh(time.Hour), "[take_offline]"},
		{"stale, with a stale refresh", "OFFLINE", 5 * day, reason.Stale, refresh(3 * day), "[discard]"},
		{"stale, with a person's job under the same account", "ONLINE", 5 * day, "", untagged, "[take_offline]"},
		{"coming back after standing down", "OFFLINE", time.Hour, reason.StoodDown, refresh(time.Minute), "[]"},
		{"switched off by a person", "OFFLINE", time.Hour, "", refresh(time.Minute), "[discard]"},
	} {
		m := &Model{Model: kylinapi.Model{Status: c.status}, Jobs: []kylinapi.Job{c.job},
			Record: &ModelRecord{Own: true, Loaded: noon.Add(-c.age), Offline: Cause{Reason: c.offline}}}
		var got []Kind
		for _, a := range facts().Protect(m) {
			got = append(got, a.Kind)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestOfflineAfterALaterBuildIsAPersonsDoing(t *testing.T) {
	listed := kylinapi.Model{Name: "AUTOPILOT_F_1", Owner: "BOT", Fact: "DW.F", Status: "OFFLINE", LastBuild: 5}
	m := &Model{Record: &ModelRecord{Offline: Cause{Reason: reason.Stale}, OfflineBuild: 5}}
	for _, want := range []reason.Reason{reason.Stale, reason.SwitchedOff} {
		if m.SeeListing(listed, "bot", noon); m.Off().Reason != want {
			t.Errorf("got %v, want %s", m.Off(), want)
		}
		listed.LastBuild++
	}
}

func randomModel(random *rand.Rand) *Model {
	m := &Model{Model: kylinapi.Model{Name: "M", Status: "ONLINE"}, Record: &ModelRecord{Indexes: map[int64]IndexRecord{}}}
	some := func(names ...string) []string {
		return slices.DeleteFunc(names, func(string) bool { return random.IntN(3) == 0 })
	}
	for id := range int64(1 + random.IntN(14)) {
		origin := []indexopt.Origin{indexopt.Base, indexopt.Custom, indexopt.Recommended, indexopt.Recommended, indexopt.Recommended}[random.IntN(5)]
		x := Index{Index: indexopt.Index{ID: id + 1, Origin: origin, Locked: random.IntN(8) == 0, Dimensions: some("A", "B", "C"), Measures: some("X", "Y"), Hits: random.Int64N(10)}}
		x.Built = x.Locked || random.IntN(8) > 0
		if x.Building = !x.Built && random.IntN(2) == 0; random.IntN(4) == 0 {
			x.Lacking = some("s1", "s2")
		}
		m.Indexes = append(m.Indexes, x)
		m.Advice = append(m.Advice, kylinapi.Recommendation{Index: random.Int64N(40)})
		m.Advice[id].Memo.Source = "SIMILAR"
		m.Record.Indexes[x.ID] = IndexRecord{Idle: noon.Add(-time.Duration(random.IntN(70)) * day), Replaced: x.Locked && origin == indexopt.Base && random.IntN(2) == 0}
	}
	return m
}

// Whatever the indexes and settings, nothing that is needed goes.
func TestPruneKeepsWhatIsNeeded(t *testing.T) {
	reasons := map[reason.Reason]bool{}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		f, m, budget, trusted := facts(), randomModel(random), random.IntN(8), random.IntN(2) == 0
		f.Settings.Optimize.Level, f.Settings.Optimize.Pin, f.Kylin.LowFrequencyThreshold = random.IntN(4), config.Patterns{"m:3"}, random.Int64N(4)
		if trusted {
			f.Settings.Models.Trust = config.Patterns{"M"}
		}
		action := f.Prune(m, Usage{}, budget).Action
		for _, d := range action.Dropped {
			x, replaced := *m.Index(d.ID), m.Record.Indexes[d.ID].Replaced
			covered := slices.ContainsFunc(m.Indexes, func(c Index) bool {
				return !slices.Contains(action.Indexes, c.ID) && !c.Locked && c.builtWherever(x) && indexopt.Covers(c.Index, x.Index)
			})
			mayBeUncovered := trusted && (d.Reason == reason.Unread || d.Reason == reason.LowFrequency)
			if reasons[d.Reason] = true; len(action.Indexes) > budget || x.ID == 3 || x.Building || !covered && !mayBeUncovered ||
				(x.Locked || x.Origin == indexopt.Base) && !replaced || x.Origin == indexopt.Custom && f.Settings.Optimize.Level < 3 {
				t.Fatalf("seed %d: %+v goes as %s", seed, x, d.Reason)
			}
		}
	}
	if len(reasons) != 5 {
		t.Errorf("the cases reach only %v", reasons)
	}
}
