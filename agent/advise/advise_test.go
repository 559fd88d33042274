package advise

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

type changes map[string]func(*scene)

const (
	onExpression = "SELECT COUNT(*) FROM orders o JOIN customers c ON o.customer + 4711 = c.id"
	onUnlike     = "SELECT COUNT(*) FROM orders o JOIN customers c ON o.customer = c.code"
	onLike       = "SELECT COUNT(*) FROM orders o JOIN customers c ON o.customer = c.id"
)

// Each case sets a scene in which its kind fires once. Each of its near misses changes that scene, and silences it.
var cases = []struct {
	name   string
	kind   Kind
	set    func(*scene)
	stake  string
	says   []string
	misses changes
}{
	{"a stage that grows", SlowestStage, func(s *scene) { s.builds(stageDictionary, 4, 99, 5, 99, 6) },
		"25m", []string{`"Generate global dictionary" takes 5m, 91% of a mean refresh`, "5 refreshes", "up since 2026-02-25, from 4m to 6m", "hllc"}, changes{
			"just short": func(s *scene) { s.builds(stageDictionary, 4.9, 4.9) },
			"no job":     func(s *scene) { s.builds(stageDictionary) },
			"steps gone": func(s *scene) { s.model.Builds.Read = []Build{{}} },
		}},
	{"a stage that shrinks", SlowestStage, func(s *scene) { s.builds(stageWaiting, 20, 10) }, "30m", []string{"down since", "yarn_queue"}, nil},
	{"a steady stage", SlowestStage, func(s *scene) { s.builds(stageSnapshot, 10, 12) }, "22m", []string{"steady since", "lookup table"}, nil},
	{"a stage seen once", SlowestStage, func(s *scene) { s.builds(stageView, 10) }, "10m", []string{"no trend", "is a view"}, nil},
	{"a stage with no known cure", SlowestStage, func(s *scene) { s.builds("Cost based planner", 10, 10) }, "20m", []string{"log in job job-1"}, nil},

	{"a partitioned source", SlowFlatTable, func(s *scene) { s.partitionSource(); s.builds(stageFlatTable, 10, 10) },
		"20m", []string{"all of DW.ORDERS", "Partition the model by DAY", "drops the model's data.", "Parquet"}, changes{
			"just short":        func(s *scene) { s.builds(stageFlatTable, 9.9, 9.9) },
			"another stage":     func(s *scene) { s.builds(stageIndexes, 60, 60) },
			"a partitioned one": func(s *scene) { s.model.Partition.Column = "ORDERS.DAY" },
		}},
	{"a growing source", SlowFlatTable, func(s *scene) { s.model.Record.Own = true; s.builds(stageFlatTable, 20, 25) },
		"45m", []string{"seems to be growing", "such as DAY", "no longer loads it"}, changes{
			"slow growth": func(s *scene) { s.builds(stageFlatTable, 20, 24) },
			"one build":   func(s *scene) { s.builds(stageFlatTable, 60) },
		}},

	{"a timestamp", HighCardinality, func(s *scene) { s.values(placed, 1_000_001) },
		"1.0 GiB", []string{"about 1,000,001 values in a sample of 20,000,000 rows", "may have more", "CAST(ORDERS.PLACED AS DATE)"}, changes{
			"at the bound": func(s *scene) { s.values(placed, 1_000_000) },
			"unsampled":    func(s *scene) { s.values(placed, 0) },
			"unbuilt":      func(s *scene) { s.first().Built = false },
			"on its way":   func(s *scene) { s.first().Locked = true },
			"table index":  func(s *scene) { s.first().Table = true },
		}},
	{"an id", HighCardinality, func(s *scene) { s.values(customer, 2_000_000); s.index(customer); s.index(region) },
		"2.0 GiB", []string{"2 aggregate indexes", "shard by it"}, changes{
			"sharded": func(s *scene) { s.first().ShardBy, s.model.Indexes[1].ShardBy = []string{customer}, []string{customer} },
		}},

	{"a precise count", CostlyMeasure, func(s *scene) {
		s.values(customer, 10_000_001)
		s.measure("COUNT_DISTINCT", "bitmap", customer)
		s.builds(stageDictionary, 30, 30)
	}, "1h00m and 1.0 GiB", []string{"precise COUNT DISTINCT", "hllc(14)", "executor.memory"}, changes{
		"at the bound": func(s *scene) { s.values(customer, 10_000_000) },
		"unsampled":    func(s *scene) { s.values(customer, 0) },
		"approximate":  func(s *scene) { s.model.Measures[0].Function.ReturnType = "hllc(14)" },
		"deleted":      func(s *scene) { s.model.Measures[0].Deleted = true },
		"in no index":  func(s *scene) { s.first().Measures = nil },
	}},
	{"a TopN, whose column is unknown and so not low", CostlyMeasure, func(s *scene) {
		s.values(customer, 0)
		s.measure("TOP_N", "topn(100, 4)", "ORDERS.AMOUNT", customer)
	}, "1.0 GiB", []string{"TopN", "executor.memory"}, changes{
		"few values": func(s *scene) { s.values(customer, 1000) },
		"a sum":      func(s *scene) { s.model.Measures[0].Function.Expression = "SUM" },
	}},

	{"a buried filter", PoorColumnOrder, func(s *scene) { s.values(customer, 100_001) },
		"1.0 GiB", []string{"1 shape (10 queries)", "few values (ORDERS.REGION)", "index 1 anew in the order ORDERS.CUSTOMER, ORDERS.REGION, ORDERS.PLACED"}, changes{
			"at the bound":       func(s *scene) { s.values(customer, 100_000) },
			"the first not low":  func(s *scene) { s.values(region, 1001) },
			"the first unknown":  func(s *scene) { s.values(region, 0) },
			"in order":           func(s *scene) { s.first().Dimensions = []string{customer, region} },
			"sharded":            func(s *scene) { s.first().ShardBy = []string{customer} },
			"not filtered":       func(s *scene) { s.shape("SELECT customer, COUNT(*) FROM orders GROUP BY customer") },
			"the first is fixed": func(s *scene) { s.shape("SELECT COUNT(*) FROM orders WHERE customer = 1 AND region = 'a'") },
			"another table":      func(s *scene) { s.shape("SELECT COUNT(*) FROM returns WHERE customer = 1") },
			"more tables":        func(s *scene) { s.shape(onLike + " WHERE o.customer = 1") },
			"not the agent's":    func(s *scene) { s.model.Record.Own = true },
		}},
	{"a buried filter of a verified shape", PoorColumnOrder, func(s *scene) {
		s.values(customer, 200_000)
		s.model.Record.Own = true
		s.index(channel, customer)
		s.answeredBy(10001)
	}, "3m and 1.0 GiB", []string{"1 shape (100 queries)", "In index 10001 it"}, changes{
		"its own index is in order": func(s *scene) { s.answeredBy(s.index(customer, channel).ID) },
		"another model answers":     func(s *scene) { s.Shapes[0].ModelID = "other" },
	}},

	{"a look-up", NoShardColumn, func(s *scene) { s.values(customer, 1_000_001) }, "1.0 GiB", []string{"ShardBy to ORDERS.CUSTOMER", "lose their data"}, changes{
		"at the bound":     func(s *scene) { s.values(customer, 1_000_000) },
		"unsampled":        func(s *scene) { s.values(customer, 0) },
		"sharded":          func(s *scene) { s.first().ShardBy = []string{placed} },
		"a range":          func(s *scene) { s.shape("SELECT COUNT(*) FROM orders WHERE customer > 1") },
		"not in the index": func(s *scene) { s.first().Dimensions = []string{region} },
	}},
	{"a join key, which more queries use than the other candidate", NoShardColumn, func(s *scene) {
		s.values(customer, 2_000_000)
		s.values(placed, 9_000_000)
		s.join("C.ID")
		s.shape(onLike, onLike+" WHERE placed = '2026-01-01'")
	}, "1.0 GiB", []string{"2 shapes", "ShardBy to ORDERS.CUSTOMER"}, nil},

	{"half unread", ManyCombinations, func(s *scene) { s.indexes(15, 15); s.builds(stageIndexes, 20) },
		"10m and 15 GiB", []string{"30 aggregate indexes, of which 15 (50%)", "make ORDERS.C0, ORDERS.CHANNEL joint; make ORDERS.REGION mandatory."}, changes{
			"too few":        func(s *scene) { s.indexes(1, 28) },
			"under half":     func(s *scene) { s.indexes(16, 15) },
			"too new to say": func(s *scene) { s.Now = now.Add(-time.Hour) },
		}},
	{"read once, and seen idle since", ManyCombinations, func(s *scene) {
		s.indexes(30, 0)
		s.model.Record.Indexes = map[int64]state.IndexRecord{}
		for _, x := range s.model.Indexes {
			s.model.Record.Indexes[x.ID] = state.IndexRecord{Idle: now.Add(-35 * day)}
		}
	}, "30 GiB", []string{"30 (100%)", "that every query uses mandatory"}, changes{"not seen for long": func(s *scene) { s.Now = now.Add(-time.Hour) }}},
	{"a high expansion", ManyCombinations, func(s *scene) { s.indexes(30, 0); s.model.Storage, s.model.Source = 30*gib, 3*gib },
		"30 GiB", []string{"1000% of the source"}, changes{
			"just short":     func(s *scene) { s.model.Source++ },
			"source unknown": func(s *scene) { s.model.Source = 0 },
		}},
	{"the agent's many indexes", ManyCombinations, func(s *scene) { s.indexes(500, 0); s.model.Record.Own = true },
		"500 GiB", []string{"min_runs"}, changes{"just short": func(s *scene) { s.indexes(499, 0) }}},

	{"an expression, in two shapes", CostlyJoin, func(s *scene) { s.shape(onExpression, onExpression+" WHERE region = 'a'") },
		"2h00m", []string{"DW.CUSTOMERS is on an expression", "2 shapes", "why 0000000000000001", "computed column"}, changes{
			"plain columns":       func(s *scene) { s.shape(onLike) },
			"a filter in ON":      func(s *scene) { s.shape(onLike + " AND c.id + 1 = 5") },
			"modelled regardless": func(s *scene) { s.shape(onExpression); s.answeredBy(1) },
		}},
	{"unlike types", CostlyJoin, func(s *scene) { s.shape(onUnlike) },
		"1h00m", []string{"DW.ORDERS.CUSTOMER (bigint) is joined to DW.CUSTOMERS.CODE (varchar(12))", "CAST(CUSTOMER AS VARCHAR(12))"}, changes{
			"another width": func(s *scene) { s.shape(onLike) },
			"not loaded":    func(s *scene) { delete(s.Tables, "DW.CUSTOMERS") },
		}},
	{"unlike types in a model", CostlyJoin, func(s *scene) { s.join("C.CODE"); s.builds(stageFlatTable, 8) },
		"8m", []string{"SALES", "DW.CUSTOMERS.CODE"}, changes{"another width": func(s *scene) { s.join("C.ID") }}},
}

func (s *scene) found(kind Kind) []Finding {
	return where(s.Findings(), func(f Finding) bool { return f.Kind == kind })
}

func TestFindingsAndNearMisses(t *testing.T) {
	for _, c := range cases {
		t.Run(fmt.Sprint(c.kind, ": ", c.name), func(t *testing.T) {
			s := newScene()
			c.set(s)
			found := s.found(c.kind)
			if len(found) != 1 {
				t.Fatalf("want one finding, got %+v", found)
			}
			f := found[0]
			text := f.Subject + " " + f.Evidence + " " + f.Next
			f.PartOf = "" // each case is about its own figure
			if f.Stake() != c.stake || strings.Contains(text, "4711") {
				t.Errorf("want %s at stake and no literal, got %s: %s", c.stake, f.Stake(), text)
			}
			for _, want := range c.says {
				if !strings.Contains(text, want) {
					t.Errorf("no %q in: %s", want, text)
				}
			}
			for name, change := range c.misses {
				s := newScene()
				c.set(s)
				change(s)
				if found := s.found(c.kind); len(found) > 0 {
					t.Errorf("near miss %q gave %+v", name, found)
				}
			}
		})
	}
}

func TestHealthyModelGivesNothing(t *testing.T) {
	if found := newScene().Findings(); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestTimeAndStorageRankTogether(t *testing.T) {
	s := newScene()
	s.builds(stageIndexes, 30)
	s.values(placed, 2_000_000)
	s.shape(onExpression)
	s.first().Size = 45 * gib
	var kinds []Kind
	for _, f := range s.Findings() {
		kinds = append(kinds, f.Kind)
	}
	if want := []Kind{CostlyJoin, HighCardinality, SlowestStage}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}

func TestChooseBuildsComparesLikeWithLike(t *testing.T) {
	job := func(name string, at, minutes int) kylinapi.Job {
		return kylinapi.Job{Name: name, Created: kylinapi.Millis(at), Duration: kylinapi.Elapsed(minutes * 60_000)}
	}
	jobs := []kylinapi.Job{job("INDEX_BUILD", 9, 30), job("INDEX_MERGE", 8, 600)}
	for at := 5; at > 0; at-- {
		jobs = append(jobs, job(kylinapi.JobRefresh, at, 10))
	}
	b := ChooseBuilds(jobs)
	if b.Count != 5 || b.Total != 50*time.Minute || len(b.Read) != 3 || b.Read[0].Created != 1 || b.Read[1].Created != 3 || b.Read[2].Created != 5 {
		t.Errorf("got %+v", b)
	}
	if short := ChooseBuilds([]kylinapi.Job{job(kylinapi.JobRefresh, 1, 4), job(kylinapi.JobRefresh, 2, 4)}); len(short.Read) > 0 {
		t.Errorf("the steps of short jobs are wanted: %+v", short)
	}
}

func TestUnsampledTablesAreThoseInUse(t *testing.T) {
	s := newScene()
	s.Tables["DW.RETURNS"], s.Tables["DW.CHEAP"], s.Tables["DW.UNUSED"] = kylinapi.Table{}, kylinapi.Table{}, kylinapi.Table{}
	s.join("C.ID")
	s.shape(append(slices.Repeat([]string{"SELECT COUNT(*) FROM returns, customers, not_loaded"}, shapesToSample), "SELECT COUNT(*) FROM cheap")...)
	if got, want := s.Unsampled(), []string{"DW.CUSTOMERS", "DW.RETURNS"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJoinFindingsWithoutTables(t *testing.T) {
	for sql, want := range map[string]int{onExpression: 1, onUnlike: 0} {
		if got := JoinFindings(sqlshape.Read(sql, "DW"), nil); len(got) != want {
			t.Errorf("%s: got %+v", sql, got)
		}
	}
}

func TestTheTimeOfAStageIsClaimedOnce(t *testing.T) {
	s := newScene()
	s.partitionSource()
	s.builds(stageFlatTable, 10, 10)
	var stakes []string
	for _, f := range s.Findings() {
		stakes = append(stakes, f.Stake())
	}
	if want := []string{"20m", "time counted under slowest_stage"}; !slices.Equal(stakes, want) {
		t.Errorf("got %q, want %q", stakes, want)
	}
}

// Ledgers hold this form.
func TestFindingAsJSON(t *testing.T) {
	const text = `{"kind":"costly_join","subject":"S","evidence":"E","next":"N","bytes":7,"seconds":90.5}`
	want, got := Finding{Kind: CostlyJoin, Subject: "S", Evidence: "E", Next: "N", Time: 90500 * time.Millisecond, Bytes: 7}, Finding{}
	if written, err := json.Marshal(want); err != nil || string(written) != text {
		t.Errorf("wrote %s, %v", written, err)
	}
	if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
		t.Errorf("read %+v, %v", got, err)
	}
}
