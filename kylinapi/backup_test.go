package kylinapi_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Kylin resets the connection that carried a backup. The write that follows it would not be sent again.
func TestAWriteAfterABackupTakesANewConnection(t *testing.T) {
	var spent atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case spent.Load() == r.RemoteAddr:
			panic(http.ErrAbortHandler)
		case strings.HasSuffix(r.URL.Path, "/backup/models"):
			spent.Store(r.RemoteAddr)
			_, _ = w.Write([]byte("PK"))
		default:
			_, _ = w.Write([]byte(`{"code":"000","data":""}`))
		}
	}))
	defer server.Close()
	project := kylinapi.New(kylinapi.Options{URL: server.URL}).Project("p")
	if _, err := project.BackupModel(t.Context(), "M"); err != nil {
		t.Fatal(err)
	}
	if err := project.DeleteModel(t.Context(), "id"); err != nil {
		t.Error(err)
	}
}
