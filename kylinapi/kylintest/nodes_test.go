package kylintest

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func onEachCall(fault Fault) func(Request) Fault { return func(Request) Fault { return fault } }

func (w *warehouse) listedStatus() (status string) {
	for m, err := range w.api.Models(w.t.Context(), kylinapi.ModelFilter{}) {
		w.ok(err)
		status = m.Status
	}
	return status
}

func TestReadsLagWrites(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.accelerate(allSales)
	w.kylin.SetFaults(Faults{Lag: 5 * time.Second, Nodes: 2})
	w.ok(w.api.SetOnline(t.Context(), w.model, false))
	first, second := w.listedStatus(), w.listedStatus()
	w.equal(first != second, true)
	w.wait(5 * time.Second)
	w.equal([]string{w.listedStatus(), w.listedStatus()}, "[OFFLINE OFFLINE]")

	w.kylin.SetFaults(Faults{Lag: 5 * time.Second})
	must(w.api.Refresh(t.Context(), w.model, w.segmentIDs(0)[0], false, kylinapi.JobOptions{}))
	const running = "GET /jobs?project=p&time_filter=4&statuses=PENDING,RUNNING"
	w.expect(pub, running, "", "data.total_size=0")
	w.wait(5 * time.Second)
	w.expect(pub, running, "", "data.total_size=1")
	w.wait(610 * time.Second)
	w.equal([]any{w.Models()[0].Status, w.listedStatus()}, "[ONLINE OFFLINE]")
	w.expect(pub, "GET /models/M_1/segments?project=p&statuses=LOCKED", "", "data.total_size=1")
}

func TestAWriteThatTakesEffectLate(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.accelerate(allSales)
	w.kylin.SetFaults(Faults{Before: onEachCall(Late)})
	err, due := w.api.SetOnline(t.Context(), w.model, false), w.now.Add(15*time.Second)
	w.equal([]bool{err != nil, kylinapi.Refused(err), w.Models()[0].Online}, "[true false true]")
	w.wait(time.Minute)
	changes := w.Changes()
	w.equal([]any{w.Models()[0].Online, changes[len(changes)-1].At}, []any{false, due})
}

func TestRepliesInPlaceOfKylins(t *testing.T) {
	for fault, want := range map[Fault]kylinapi.Error{
		GatewayTimeout: {Status: http.StatusGatewayTimeout}, TooLarge: {Status: http.StatusRequestEntityTooLarge},
		Forbidden: {Status: http.StatusForbidden}, Unauthorized: {Status: http.StatusUnauthorized},
		LDAPTimeout:      {Status: http.StatusUnauthorized, FromKylin: true},
		MetastoreTimeout: {Status: http.StatusInternalServerError, FromKylin: true},
	} {
		w := newWarehouse(t, Options{})
		w.kylin.SetFaults(Faults{Before: onEachCall(fault)})
		_, err := w.api.Preview(t.Context(), []string{allSales})
		if got, ok := errors.AsType[*kylinapi.Error](err); !ok || got.Status != want.Status || got.FromKylin != want.FromKylin {
			t.Errorf("fault %d: got %#v, want status %d", fault, err, want.Status)
		}
		if w.equal(w.kylin.Stats().RefusedLogins, 0); fault == MetastoreTimeout {
			w.equal(strings.HasSuffix(w.pushedDown(allSales).Failure, "Read timed out"), true)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := newWarehouse(t, Options{}), time.Now()
		w.kylin.SetFaults(Faults{RetryAfter: 7 * time.Second, Before: func(Request) Fault {
			if time.Since(start) == 0 {
				return Busy
			}
			return NoFault
		}})
		must(w.api.Role(t.Context()))
		w.equal(time.Since(start), "7s")
	})
}

func TestAWrongDateAndTheSecurityProfile(t *testing.T) {
	w := newWarehouse(t, Options{Config: map[string]string{"kylin.security.profile": "ldap"}})
	w.kylin.SetFaults(Faults{DateOffset: day})
	w.equal(must(w.client.Login(t.Context())).ServerTime.Sub(w.now), day)
	w.equal(must(w.client.PublicSetting(t.Context(), "kylin.security.profile")), "ldap")
}

func TestWhoCanRunQueries(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.DenyQueries("bot", true)
	_, err := w.api.Query(t.Context(), allSales, kylinapi.AnyRoute, 0)
	w.refused(err, kylinapi.CodeAccessDenied)
	w.expect(pub, "GET /access/permission/project_ext_permission?project=p", "", "data.ext_permissions=[]")
	w.DenyQueries("bot", false)
	w.kylin.SetFaults(Faults{JobNodeOnly: true})
	_, err = w.api.Detect(t.Context(), allSales)
	w.refused(err, "KE-040023202")
}

func TestARecreatedProject(t *testing.T) {
	w := newWarehouse(t, Options{})
	w.accelerate(allSales)
	before := w.id
	w.Recreate()
	w.equal([]any{w.listedStatus(), w.id == before}, []any{"", false})
	w.expect(pub, "GET /projects", "", "data.value.0.uuid="+w.id)
	w.expect(pub, "GET /jobs?project=p&time_filter=4", "", "data.total_size=0")
}
