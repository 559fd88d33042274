package agent_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestAnUnreadIndexGoesComesBackAndStays(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter = 5 * aDay
		s.days(1, byRegion, byCity)
		s.days(4, byCity)
		s.wantModel(byRegion, ownModel)
		s.days(2, byCity)
		s.wantReason(byRegion, reason.IndexDropped)
		s.wantIndexes(ownModel, 1)
		s.sales.Ask("ADMIN", byRegion)
		s.days(12, byCity)
		s.wantModel(byRegion, ownModel)
	})
}

func TestAnUnreadModelIsBackedUpRetiredAndMadeAgainOnDemand(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter, s.settings.Optimize.CleanStorage = 5*aDay, true
		s.days(1, byRegion)
		s.days(7)
		backups, _ := filepath.Glob(filepath.Join(s.settings.State.Dir, "backups", "sales-"+ownModel+"-*.zip"))
		if cleaned := s.kylin.Stats().ByRoute["POST /metastore/cleanup_storage"]; len(s.sales.Models()) > 0 || len(backups) != 1 || cleaned != 1 {
			s.Fatalf("models %+v, backups %q, %d clean-ups", s.sales.Models(), backups, cleaned)
		}
		s.days(1, byRegion)
		s.days(7)
		s.wantModel(byRegion, ownModel)
	})
}

func TestAModelThatCostsMoreThanItSavesGoesAndStaysAway(t *testing.T) {
	scenario(t, func(s *scene) {
		s.unwatchable()
		s.settings.Optimize.UnusedAfter = 5 * aDay
		s.setFaults(kylintest.Faults{SlowBuild: func(kylintest.Build) time.Duration { return 5 * time.Minute }})
		s.days(15, byRegion)
		s.wantReason(byRegion, reason.CostsMore)
		s.wantModel(byRegion, "")
		for range 40 {
			s.ask(byRegion)
		}
		s.days(1)
		s.wantModel(byRegion, ownModel)
	})
}

func TestStalledCountersProveNothing(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter = 3 * aDay
		s.days(1, byRegion, byCity)
		s.sales.StallUsage(true)
		s.days(5, byCity)
		s.wantHeld(s.runQuietly(), reason.UsageStalled)
		s.sales.StallUsage(false)
		s.days(1, byCity)
		s.wantModel(byCity, ownModel)
		s.wantModel(byRegion, "")
	})
}

func TestAReadThatTheCountersHaveYetToShowKeepsAnIndex(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter = 36 * time.Hour
		s.days(2, byRegion, byCity)
		s.days(1, byCity)
		s.ask(byCity)
		time.Sleep(aDay)
		s.ask(byRegion)
		s.run()
		s.wantIndexes(ownModel, 2)
	})
}

func aggregate(origin kylintest.Origin, measures int, dimensions ...string) kylintest.IndexSpec {
	spec := kylintest.IndexSpec{Origin: origin}
	for _, name := range dimensions {
		spec.Dimensions = append(spec.Dimensions, "SALES."+name)
	}
	for n := range measures {
		spec.Measures = append(spec.Measures, fmt.Sprintf("SUM(SALES.M%d)", n))
	}
	return spec
}

func (s *scene) addSales(spec kylintest.ModelSpec) []int64 {
	s.sales.AddTable(kylintest.Table{Name: "DW.SALES", Columns: []kylintest.Column{{Name: "DT", Type: "date"}, {Name: "CITY"}, {Name: "BRAND"},
		{Name: "COUNTRY", DeterminedBy: "CITY"}, {Name: "M0", Type: "bigint"}, {Name: "M1", Type: "bigint"}, {Name: "M2", Type: "bigint"}}})
	spec.Name, spec.Fact = "SALES", "DW.SALES"
	return s.sales.AddModel(spec)
}

func (s *scene) wantDropped(want ...int64) {
	s.Helper()
	var got []int64
	for _, change := range s.sales.Dropped() {
		got = append(got, change.Index.ID)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("dropped %v, want %v", got, want)
	}
}

func TestPinAndMaxDrops(t *testing.T) {
	scenario(t, func(s *scene) {
		const origin = kylintest.Recommended
		ids := s.addSales(kylintest.ModelSpec{Indexes: []kylintest.IndexSpec{
			aggregate(origin, 0, "CITY"), aggregate(origin, 1, "CITY"), aggregate(origin, 2, "CITY"), aggregate(origin, 3, "CITY")}})
		s.settings.Optimize.Pin, s.settings.Optimize.MaxDrops = config.Patterns{fmt.Sprint("sales:", ids[0])}, 1
		s.wantHeld(s.run(), reason.OverBudget)
		s.wantDropped(ids[1])
		s.run()
		s.runQuietly()
		s.wantDropped(ids[1], ids[2])
	})
}

func TestACoverMustBeInAllTheSameSegments(t *testing.T) {
	scenario(t, func(s *scene) {
		now, cover := time.Now(), aggregate(kylintest.Recommended, 2, "CITY")
		cover.MissingFrom = []int{0}
		partly := aggregate(kylintest.Recommended, 1, "CITY")
		partly.MissingFrom = []int{0}
		ids := s.addSales(kylintest.ModelSpec{Indexes: []kylintest.IndexSpec{aggregate(kylintest.Recommended, 0, "CITY"), partly, cover},
			PartitionColumn: "SALES.DT", Segments: []kylintest.Range{{From: now.Add(-2 * aDay), To: now.Add(-aDay)}, {From: now.Add(-aDay), To: now}}})
		s.settings.Models.Trust = config.Patterns{"SALES"}
		s.run()
		s.wantDropped(ids[1])
	})
}

func TestSimilarityCountsRowsOrTakesKylinsVerdict(t *testing.T) {
	scenario(t, func(s *scene) {
		const origin = kylintest.Custom
		ids := s.addSales(kylintest.ModelSpec{Indexes: []kylintest.IndexSpec{aggregate(origin, 1, "CITY"), aggregate(origin, 1, "CITY", "COUNTRY"),
			aggregate(origin, 2, "BRAND"), aggregate(origin, 2, "BRAND", "CITY")}})
		s.runQuietly()
		s.settings.Optimize.Level = 3
		s.run()
		s.wantDropped(ids[0])
		s.sales.RecommendRemove("SALES", ids[2], "SIMILAR")
		s.sales.RecommendRemove("SALES", ids[3], "SIMILAR") // out of date: nothing covers it
		s.run()
		s.wantDropped(ids[0], ids[2])
	})
}

func TestLowFrequencyGoesByRecentHits(t *testing.T) {
	scenario(t, func(s *scene) {
		const busy = "select brand, count(*) from dw.sales group by brand"
		once := aggregate(kylintest.Recommended, 0, "CITY")
		once.Usage = 900
		ids := s.addSales(kylintest.ModelSpec{Loaded: time.Now().Add(-60 * aDay), BaseIndexes: true, Indexes: []kylintest.IndexSpec{once, {SQL: busy}}})
		s.ask(busy)
		s.sales.Ask("ADMIN", "select city, count(*) from dw.sales group by city")
		time.Sleep(aDay)
		s.runQuietly()
		s.sales.Configure(kylintest.Settings{LowFrequencyThreshold: 3})
		s.run()
		s.wantDropped(ids[0])
	})
}

func TestTheCoverOfABusyIndexIsNotRare(t *testing.T) {
	scenario(t, func(s *scene) {
		const monthly = "select city, count(*) from dw.sales group by city"
		ids := s.addSales(kylintest.ModelSpec{Loaded: time.Now().Add(-60 * aDay),
			Indexes: []kylintest.IndexSpec{aggregate(kylintest.Recommended, 0, "CITY"), aggregate(kylintest.Recommended, 1, "CITY")}})
		s.sales.Configure(kylintest.Settings{LowFrequencyThreshold: 3})
		s.settings.Models.Trust = config.Patterns{"SALES"}
		s.ask(monthly)
		s.days(4)
		s.wantDropped(ids[0])
		s.wantModel(monthly, "SALES")
		s.days(30)
		s.wantDropped(ids...)
	})
}

func TestRecommendationsWithinTheBudgetTheMostUsedFirst(t *testing.T) {
	scenario(t, func(s *scene) {
		s.addSales(kylintest.ModelSpec{Dimensions: []string{"SALES.CITY", "SALES.BRAND"}, BaseIndexes: true})
		for usage, column := range []string{"CITY", "BRAND", "COUNTRY"} {
			spec := aggregate(kylintest.Recommended, 0, column)
			spec.Usage = int64(usage)
			s.sales.RecommendAdd("SALES", spec)
		}
		s.settings.Optimize.MaxAdditions = 1
		run := s.run()
		s.wantHeld(run, reason.NeedsTrust)
		s.wantHeld(run, reason.OverBudget)
		m, _ := s.sales.Model("SALES")
		if changes := s.sales.Changes(); m.Status != "ONLINE" || len(changes) != 2 || changes[1].Index.Dimensions[0] != "SALES.BRAND" {
			s.Errorf("%s after %+v", m.Status, changes)
		}
	})
}

func TestAModelWithNoIndexLeftIsRetiredInTime(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter = 36 * time.Hour
		s.days(1, byRegion)
		s.must(s.sales.DropIndex("ADMIN", ownModel, s.sales.Route(byRegion).Index))
		for _, want := range []int{1, 1, 0} {
			if s.days(1); len(s.sales.Models()) != want {
				s.Fatalf("got %+v, want %d", s.sales.Models(), want)
			}
		}
	})
}
