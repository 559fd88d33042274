package kylinapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestAFailureNamesTheInnermostException(t *testing.T) {
	for stack, want := range map[string]string{
		"": "Flat table: Gave up.",
		"java.lang.NullPointerException\n\tat a.B\n":                                                            "Flat table: Gave up. Cause: java.lang.NullPointerException",
		"x.Outer: aborted\n\tat a.B\nCaused by: x.Middle: lost\nCaused by: java.io.EOFException: cut\n\tat c.D": "Flat table: Gave up. Cause: java.io.EOFException: cut",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"code":"000","data":[{"step_status":"ERROR","failed_step_name":"Flat table","failed_reason":"Gave up.","failed_stack":%q}]}`, stack)
		}))
		got, err := kylinapi.New(kylinapi.Options{URL: server.URL}).Project("p").Failure(t.Context(), "job")
		if server.Close(); err != nil || got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
