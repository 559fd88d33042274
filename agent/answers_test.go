package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func (s *scene) wantCompared(sql string, want rows.Outcome) {
	s.Helper()
	if got := s.shape(sql).Comparison; got.Outcome != string(want) {
		s.Fatalf("got %+v, want %s", got, want)
	}
}

// wrongFor makes every index give one query wrong rows.
func (s *scene) wrongFor(part string) {
	s.kylin.SetFaults(kylintest.Faults{Hit: func(h kylintest.Hit) kylintest.HitFault {
		return kylintest.HitFault{Wrong: strings.Contains(h.SQL, part), Reversed: true}
	}})
}

func TestWhatIsKnownToBeWrongGetsNoIndex(t *testing.T) {
	for sql, want := range map[string]reason.Reason{
		"select shop, count(distinct a, b) from dw.orders group by shop":                                reason.Approximate,
		"select shop, percentile(amount, 0.5) from dw.orders group by shop":                             reason.Approximate,
		"select shop, count(*) filter (where a > 3) from dw.orders group by shop":                       reason.AnswersDiffer,
		"select shop, sum(case when dt < current_date then amount end) from dw.orders group by shop":    reason.NotDeterministic,
		"select shop, percentile_approx(amount, 0.5) from dw.orders group by shop":                      reason.Accelerated,
		"select shop, count(*) from dw.orders where dt < current_date - interval '1' day group by shop": reason.Accelerated,
	} {
		t.Run(sql, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.round(time.Minute)
				s.ask(sql, byCity)
				s.run()
				s.wantReason(sql, want)
				s.wantRight(byCity)
			})
		})
	}
}

func TestAnIndexWithOtherRowsGoesUntilRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		const wider = "select city, brand, sum(amount) from dw.orders group by city, brand"
		s.wrongFor("select city, sum")
		s.days(1, byCity, byRegion)
		s.wantModel(byCity, "")
		s.wantCompared(byRegion, rows.Equal)
		if got := s.shape(byCity); got.Reason != reason.AnswersDiffer || !strings.Contains(got.Detail, "ADMIN") {
			s.Errorf("got %+v", got.Verdict)
		}
		s.ask(byCity, wider)
		s.runQuietly()
		s.wantReason(wider, reason.AnswersDiffer)

		s.kylin.SetFaults(kylintest.Faults{})
		_, err := s.agent().Retry(s.Context(), "", idOf(byCity))
		s.must(err)
		s.run()
		s.wantRight(byCity, wider)
		s.wantCompared(byCity, rows.Equal)
	})
}

func TestAQueryThatOnlyEverHitIsComparedBetweenRuns(t *testing.T) {
	for _, pinned := range []bool{false, true} {
		t.Run(fmt.Sprint("pinned ", pinned), func(t *testing.T) {
			scenario(t, func(s *scene) {
				const total = "select sum(amount) from dw.orders"
				if pinned {
					s.settings.Optimize.Pin = config.Patterns{ownModel + ":*"}
				}
				s.days(1, byCity)
				s.wrongFor(total)
				s.ask(total)
				s.round(6 * time.Minute)
				s.wantReason(total, reason.AnswersDiffer)
				if answered := s.sales.Route(total).Model != ""; answered != pinned {
					s.Errorf("an index answers: %v", answered)
				}
			})
		})
	}
}

func TestAChangedSourceIsNoDifference(t *testing.T) {
	scenario(t, func(s *scene) {
		const total = "select sum(amount) from dw.daily"
		s.daily(100)
		s.days(1, allTime)
		s.sales.Rewrite("DW.DAILY", s.day(60), kylintest.Rewrite{Columns: []string{"AMOUNT"}, SameFiles: true})
		s.days(1, total)
		s.wantRight(total)
		s.wantCompared(total, rows.Equal)
	})
}

func TestAnIndexThatIsSlowerThanPushdownGoes(t *testing.T) {
	scenario(t, func(s *scene) {
		s.kylin.SetFaults(kylintest.Faults{Hit: func(kylintest.Hit) kylintest.HitFault { return kylintest.HitFault{Duration: 5 * time.Minute} }})
		s.days(2, byCity)
		s.wantModel(byCity, ownModel)
		s.days(2, byCity)
		s.wantModel(byCity, "")
		s.wantReason(byCity, reason.Slower)
	})
}

func TestRowsAreNotComparedWhileTheTableIsEmpty(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byCity)
		s.sales.DropPartition("DW.ORDERS", "")
		s.run()
		s.sales.Restore("DW.ORDERS", "")
		s.wrongFor("city")
		s.days(1)
		s.wantReason(byCity, reason.AnswersDiffer)
	})
}
