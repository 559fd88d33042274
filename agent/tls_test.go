package agent_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
)

func TestACAFileSavedOnWindowsIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	dir := t.TempDir()
	save := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	ca := save("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for caFile, want := range map[string]string{"": "cannot trust", ca: "HTTP 404"} {
		ini := fmt.Sprintf("[connection]\nhost = %s\nproject = sales\nusername = BOT\npassword = x\nca_file = %s\n[state]\ndir = %s\n", server.URL, caFile, dir)
		settings, err := config.Load([]string{save("a.ini", ini)}, func(string) string { return "" })
		if err != nil {
			t.Fatal(err)
		}
		a, err := agent.New(settings, agent.Options{})
		if err == nil {
			_, err = a.Run(t.Context(), "")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with ca_file %q, got %v, want %q", caFile, err, want)
		}
	}
}
