package config

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
)

// login returns the "user:password" that s would send.
func login(t *testing.T, s Settings) string {
	t.Helper()
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(s.Connection.Authorization), "Basic "))
	if err != nil {
		t.Fatal(err)
	}
	return string(decoded)
}

func TestPasswordsStayWhole(t *testing.T) {
	passwords := map[string]string{`" a "`: " a ", `'a#b' ; note`: "a#b", `'"a"'`: `"a"`}
	for _, p := range []string{"a#b;c", "a #b ;c", "#a", `a\`, "%(project)s", "`a", "`a`b", `"""a`, `"a`, `a"b'`, "a=b:c", "pä߷", "$HOME"} {
		passwords[p] = p
	}
	for written, want := range passwords {
		equal(t, login(t, load(t, noLogin+"password = "+written+"\nusername = ann\n")), "ann:"+want)
	}
}

func TestWhichCredentialsWin(t *testing.T) {
	file := "[connection]\npassword_file = " + write(t, filepath.Join(t.TempDir(), "secret"), "filed\n")
	const header = "[header]\nAuthorization = Basic Ym9iOnB3\n"
	for _, c := range []struct {
		want, variable string
		texts          []string
	}{
		{"ann:filed", "", []string{minimal, file}},
		{"ann:hunter2", "", []string{file, minimal}},
		{"ann:hunter2", "", []string{minimal, file, "[connection]\npassword_file =\n"}},
		{"bob:pw", "", []string{minimal, header}},
		{"ann:hunter2", "", []string{header, minimal}},
		{"ann:set", "set", []string{noLogin + "username = ann\npassword_file = absent\n"}},
		{"bob:pw", "set", []string{noLogin + header}},
	} {
		s, err := loadWith(t, env{"HOME": "/h", "KYLIN_PASSWORD": c.variable}, c.texts...)
		equal(t, err, nil)
		equal(t, login(t, s), c.want)
		equal(t, s.Connection.Username, c.want[:3])
	}
	equal(t, refusal(t, minimal+header), "a.ini:6: [header] Authorization: password is set too, on line 4; keep one of them")
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, text := range []string{
		"hunter2=x",
		"[connection]\npassword hunter2",
		"[connection]\npasword = hunter2",
		"[connection]\npassword = hunter2\npassword = hunter2",
		"[connection]\npassword =\nhunter2=x",
		"[connection]\npassword_file = hunter2",
		"[connection]\nusername = ann:hunter2",
		"[connection]\nhost = http://ann:hunter2@kylin",
		"[connection]\nhost = http://ann:hunter2",
		"[connection password = hunter2",
		"[header]\nAuthorization = Basic\n  hunter2==",
		"[header]\nAuthorization = hunter2\x01",
		"[notify]\nurl = slack://hunter2%zz",
	} {
		if got := refusal(t, minimal, text); strings.Contains(got, "hunter2") {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestSettingsPrintNoSecret(t *testing.T) {
	s := load(t, minimal+"[notify]\nurl = slack://hunter2\n")
	var out bytes.Buffer
	for _, value := range []any{s, &s, s.Notify.URL} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&out, verb, value)
		}
		equal(t, json.NewEncoder(&out).Encode(value), nil)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
	}
	if got := out.String(); strings.Contains(got, "hunter2") || strings.Contains(got, "YW5u") || !strings.Contains(got, "***") {
		t.Error(got)
	}
}

func TestANoBreakSpaceInTheHeader(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "a.ini"), "[connection]\nproject = sales\n[header]\nAuthorization = Basic\u00a0Ym9iOnB3\n")
	s, err := Load([]string{file}, env{"HOME": "/h"}.get)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, login(t, s), "bob:pw")
	equal(t, s.Connection.Username, "bob")
}
