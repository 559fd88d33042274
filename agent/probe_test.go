package agent_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
)

// canned answers one path with fixed data, and passes on the rest.
type canned struct {
	http.RoundTripper
	path, data string
}

func (c canned) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path != "/kylin/api/"+c.path {
		return c.RoundTripper.RoundTrip(r)
	}
	reply := httptest.NewRecorder()
	_, err := reply.WriteString(`{"code":"000","data":` + c.data + `}`)
	return reply.Result(), err
}

func TestAMetastoreThatIsDownMakesNoTableTooLarge(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		const down = `{"isException":true,"exceptionMessage":"java.net.ConnectException: Connection timed out"}`
		a, err := agent.New(s.settings, agent.Options{Transport: canned{s.kylin, "query", down}})
		s.must(err)
		s.succeeded(a.Run(s.Context(), ""))
		s.wantReason(byRegion, reason.ProbeFailed)
		if !reason.ProbeFailed.NeedsPerson() {
			s.Error("nobody is told")
		}
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}
