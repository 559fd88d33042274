package agent_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// always spoils each request that matches.
func always(fault kylintest.Fault, match func(kylintest.Request) bool) kylintest.Faults {
	return kylintest.Faults{Before: func(r kylintest.Request) kylintest.Fault {
		if match(r) {
			return fault
		}
		return kylintest.NoFault
	}}
}

func TestNodesThatLagChangeNothing(t *testing.T) {
	for nodes := 1; nodes <= 3; nodes++ {
		t.Run(fmt.Sprint(nodes), func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.daily(30)
				s.setFaults(kylintest.Faults{Lag: 5 * time.Second, Nodes: nodes})
				s.days(1, allTime, byRegion, returned)
				jobs := len(s.sales.Jobs())
				s.succeeded(s.agent().StandDown(s.Context(), ""))
				s.sales.Append("DW.DAILY", s.day(2), 10)
				s.run()
				s.wantRight(allTime, byRegion, returned)
				if more := len(s.sales.Jobs()) - jobs; jobs != 4 || more != 1 {
					s.Errorf("%d jobs, and then %d", jobs, more)
				}
			})
		})
	}
}

func TestANewAccountKeepsTheModels(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion)
		s.kylin.SetUser(kylintest.User{Name: "NEW", Password: "hunter23"})
		s.sales.Grant("NEW", kylintest.Admin)
		s.settings.Connection.Authorization = config.Secret(kylinapi.BasicAuth("NEW", "hunter23"))
		s.must(os.RemoveAll(s.settings.State.Dir))
		s.succeeded(s.agent().StandDown(s.Context(), ""))
		s.wantModel(byRegion, "")
	})
}

func TestARefusalThatMayBeAnOutageIsTriedAgainAFewTimes(t *testing.T) {
	for name, fault := range map[string]kylintest.Fault{"gateway": kylintest.Unauthorized, "LDAP": kylintest.LDAPTimeout} {
		t.Run(name, func(t *testing.T) {
			play(t, kylintest.Options{Config: map[string]string{"kylin.security.profile": "ldap"}}, func(s *scene) {
				s.days(1, byRegion)
				s.setFaults(kylintest.Faults{Before: once("GET /user/authentication", fault)})
				s.runFails("tried again")
				s.run()

				tries := 0
				s.setFaults(always(fault, func(r kylintest.Request) bool {
					login := r.Route == "GET /user/authentication"
					if login {
						tries++
					}
					return login
				}))
				for range 48 {
					s.runFails("refused")
					time.Sleep(time.Hour)
				}
				if tries != 5 {
					s.Errorf("it tried %d times", tries)
				}
			})
		})
	}
}

func TestGoingOfflineNeedsNoListOfModels(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion)
		s.setFaults(always(kylintest.MetastoreTimeout, func(r kylintest.Request) bool { return r.Route == "GET /models" }))
		_, _ = s.agent().StandDown(s.Context(), "") // it reports the list
		s.wantModel(byRegion, "")
		s.setFaults(kylintest.Faults{})
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestAModelThatWentOfflineWithNoLedgerComesBack(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion)
		home := s.settings.State.Dir
		s.must(os.Rename(home, home+"-aside"))
		s.must(os.WriteFile(home, nil, 0o600)) // no folder can be made there
		_, _ = s.agent().StandDown(s.Context(), "")
		s.wantModel(byRegion, "")
		s.must(errors.Join(os.Remove(home), os.Rename(home+"-aside", home)))
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestAWrongDateHeaderDoesNoLastingHarm(t *testing.T) {
	for _, offset := range []time.Duration{-30 * aDay, 30 * aDay} {
		t.Run(offset.String(), func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.unwatchable()
				s.days(1, byRegion)
				s.setFaults(kylintest.Faults{DateOffset: offset})
				s.ask(byCity)
				if run := s.run(); !strings.Contains(run.Text(), "differ by") {
					s.Errorf("it does not say so:\n%s", run.Text())
				}
				s.wantRight(byRegion, byCity)
				time.Sleep(4 * aDay)
				s.round(time.Second)
				s.wantModel(byRegion, "")
				s.setFaults(kylintest.Faults{})
				s.days(1, returned)
				s.wantRight(byRegion, returned)
			})
		})
	}
}

func TestAProxyThatTurnsOneThingAwayStopsNothingElse(t *testing.T) {
	for name, fault := range map[string]kylintest.Fault{"504": kylintest.GatewayTimeout, "413": kylintest.TooLarge, "403": kylintest.Forbidden} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.addSales(kylintest.ModelSpec{BaseIndexes: true})
				theirs, _ := s.sales.Model("SALES")
				s.setFaults(always(fault, func(r kylintest.Request) bool {
					return bytes.Contains(r.Body, []byte("dw.returns")) || strings.Contains(r.Path, theirs.ID)
				}))
				s.ask(byRegion, returned)
				_, _ = s.agent().Run(s.Context(), "")
				s.wantRight(byRegion)
			})
		})
	}
}

func TestAWriteThatCannotBeConfirmedHoldsUpOnlyItsModel(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion, returned)
		orders, _ := s.sales.Model(ownModel)
		extended := false
		s.setFaults(always(kylintest.GatewayTimeout, func(r kylintest.Request) bool {
			extended = extended || r.Route == "POST /models/model_optimization"
			return extended && r.Query.Get("model") == orders.ID
		}))
		s.ask(byCity)
		for range 2 {
			s.sales.Load("DW.RETURNS", 10)
			s.runFails("cannot tell yet")
			s.wantRight(returned)
		}
		s.setFaults(kylintest.Faults{})
		s.run()
		s.wantRight(byCity)
	})
}

func TestADropThatTakesEffectLateKeepsItsDefinition(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion, byCity)
		chosen := agent.Choice{Model: ownModel, Indexes: []int64{s.sales.Route(byCity).Index}}
		s.setFaults(kylintest.Faults{Before: once("DELETE /index_plans/index", kylintest.Late)})
		_, _ = s.agent().Drop(s.Context(), chosen)
		time.Sleep(time.Minute)
		s.wantModel(byCity, "")
		s.succeeded(s.agent().Restore(s.Context(), chosen, true))
		s.wantRight(byCity)
	})
}

func TestARecreatedProjectGetsItsModelsAgain(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion)
		s.sales.Recreate()
		s.days(1, byRegion)
		s.wantRight(byRegion)
	})
}

func TestTheDeadlineNamesTheJobInTheWay(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}}})
		s.ask(byRegion)
		job, err := s.sales.Refresh("ADMIN", "THEIRS")
		s.must(err)
		s.settings.Build.Deadline = time.Minute
		s.runFails(job)
	})
}

func TestCheckFindsAnAccountOrANodeThatRunsNoQuery(t *testing.T) {
	for name, spoil := range map[string]func(*scene){
		"account": func(s *scene) { s.sales.DenyQueries("BOT", true) },
		"node":    func(s *scene) { s.setFaults(kylintest.Faults{JobNodeOnly: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				spoil(s)
				checked, err := s.agent().Check(s.Context(), "")
				s.must(err)
				if !slices.ContainsFunc(checked, func(c agent.Checked) bool { return c.Grade == agent.Fail && strings.Contains(c.Detail, "DATA_QUERY") }) {
					s.Errorf("got %+v", checked)
				}
			})
		})
	}
}
