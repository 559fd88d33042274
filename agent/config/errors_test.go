package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func refusal(t *testing.T, texts ...string) string {
	t.Helper()
	_, err := loadWith(t, env{"HOME": "/h"}, texts...)
	if err == nil {
		t.Fatalf("accepted %q", texts)
	}
	return err.Error()
}

func TestAllFaultsAreReportedTogether(t *testing.T) {
	got := refusal(t, `level = 1
[connection]
project = sales
port = 12x
[pushdown]
min_run = 2
priority = 1
max_shapes =
just words
[optimise]
level = 1
[log.sales]
`, `[models.sale]
trust = A
TRUST = A
stale_after = 20h
`)
	equal(t, got, `a.ini:1: a key comes before any [section]; it belongs in [optimize]
a.ini:4: [connection] port: bad value "12x": want a whole number from 1 to 65535
a.ini:6: [pushdown] min_run: unknown key; did you mean min_runs?
a.ini:7: [pushdown] priority: unknown key; it belongs in [build]
a.ini:8: [pushdown] max_shapes: bad value "": want a whole number, 0 or more
a.ini:9: want [section], key = value, or a comment that starts with #
a.ini:10: [optimise]: unknown section; did you mean optimize?
a.ini:12: [log.sales]: only these sections can be set per project: pushdown, models, source, control, build, optimize
b.ini:2: [models.sale] trust: sale is not listed in [connection] project; did you mean sales?
b.ini:3: [models.sale] trust: set again, after line 2
b.ini:4: [models.sale] stale_after: refresh_after (20h0m0s) must be below stale_after (20h0m0s), or models go offline before they are refreshed
a.ini, b.ini: [connection] password: missing; set password, password_file, the KYLIN_PASSWORD variable or [header] Authorization
a.ini, b.ini: [connection] username: missing; name the Kylin account`)
}

func TestBadValues(t *testing.T) {
	for name, values := range map[string][]string{
		"connection host":           {"", "kylin", "kylin:7070", "ftp://kylin", "http://", "http://kylin:0", "http://kylin?x=1"},
		"connection port":           {"0", "65536", "0x50", "70.70"},
		"connection project":        {"", "a b", "a; b", "a, A"},
		"connection username":       {"", "a:b", "a\x1bb"},
		"connection timeout":        {"60", "0s", "-1s", "1w", "1,5h", "d", "99999999999d", "9999999999h"},
		"connection ca_file":        {"absent.pem", "a.ini"},
		"connection password_file":  {"absent", "a.ini", "."},
		"api numHours":              {"0", "24h"},
		"api job_api":               {"http://elsewhere/jobs", "//elsewhere/jobs", "a b"},
		"schedule cron":             {"daily", "0 0 30 2 *", "TZ=UTC"},
		"schedule timezone":         {"Mars/Olympus"},
		"pushdown engines":          {"", ","},
		"pushdown min_runs":         {"0", "1,000", "99999999999999999999"},
		"pushdown max_source_size":  {"", "0", "1,5GB", "-1GB", "big", "10EB"},
		"models trust":              {"A B", "A[", "*x["},
		"models min_change":         {"15", "0.15", "101%", "NaN%"},
		"models refresh_after":      {"3d"},
		"models stale_after":        {"1h", "soon"},
		"source watch_every":        {"", "0s"},
		"source max_probe_share":    {"5", "101%"},
		"source stale_ok":           {"A B"},
		"control approval":          {"", "true"},
		"control max_storage":       {"0", "big"},
		"build window":              {"22-6", "06:00-06:00", "25:00-06:00", "22:60-06:00"},
		"build priority":            {"5"},
		"optimize level":            {"4", "-1"},
		"optimize pin":              {"ORDERS", "10001", "ORDERS:", "10001:ORDERS"},
		"optimize similarity_ratio": {"0", "90", "NaN"},
		"optimize clean_storage":    {"", "maybe"},
		"state dir":                 {"~/state"},
		"web listen":                {"localhost", "70000", "http://localhost:80"},
		"notify url":                {"slack"},
		"log level":                 {"loud"},
	} {
		section, key, _ := strings.Cut(name, " ")
		for _, value := range values {
			got := refusal(t, minimal, fmt.Sprintf("[%s]\n%s = %s\n", section, key, value))
			if !strings.HasPrefix(got, fmt.Sprintf("b.ini:2: [%s] %s: ", section, key)) || strings.Contains(got, "\n") {
				t.Errorf("%s = %q: want one line about it, got %q", name, value, got)
			}
		}
	}
}

func TestFaultsOfWholeFiles(t *testing.T) {
	equal(t, refusal(t, strings.Repeat("#", maxFileSize+1)), "a.ini: the file is larger than 1 MiB")
	equal(t, refusal(t, "\x7fELF\x00"), "a.ini: the file is not text; save it as UTF-8")
	equal(t, strings.Split(refusal(t, minimal+strings.Repeat("prose\n", 70)), "\n")[maxProblems:], []string{"and 20 more"})
	_, err := Load([]string{"absent.ini"}, env{}.get)
	equal(t, fmt.Sprint(err), "absent.ini: no such file or directory")
}

func TestMalformedLines(t *testing.T) {
	for _, line := range []string{"[log", "[]", "[log] level = info", "[a b]", "= 1", "- = 1", `"port" = 1`, "a b = 1", "\ufeff[log]"} {
		equal(t, refusal(t, minimal+line), "a.ini:5: want [section], key = value, or a comment that starts with #")
	}
}

func TestTwoPorts(t *testing.T) {
	equal(t, refusal(t, minimal+"host = http://kylin:80\nport = 81\n"),
		"a.ini:6: [connection] port: 81 differs from the port in host, 80; keep one of them")
}

func TestAnOverriddenBadValueIsStillAFault(t *testing.T) {
	equal(t, refusal(t, minimal+"[build]\npriority = 9\n", "[build]\npriority = 1\n"),
		`a.ini:6: [build] priority: bad value "9": want a whole number from 0 to 4`)
}

func FuzzLoad(f *testing.F) {
	for _, k := range newDraft().keys() {
		f.Add(fmt.Sprintf("[%s]\n%s = %s\n", k.section, k.name, k.fallback))
	}
	f.Add("[build.sales]\nwindow: '22:00-06:00' ; note\r\n[schedule]\ncron = 0 6 * * 5-7\n")
	dir := f.TempDir()
	base := write(f, filepath.Join(dir, "base.ini"), minimal)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "_file") {
			t.Skip("it would read a file that the test did not make")
		}
		s, err := Load([]string{base, write(t, filepath.Join(dir, "fuzz.ini"), text)}, env{"HOME": "/h"}.get)
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				if !strings.HasPrefix(line, dir) && !strings.HasPrefix(line, "and ") || strings.ContainsAny(line, "\x1b\r") {
					t.Errorf("want a plain line that names its file, got %q", line)
				}
			}
			return
		}
		if s.Connection.Authorization == "" || len(s.Connection.Projects) == 0 || s.State.Dir == "" {
			t.Errorf("incomplete settings: %+v", s)
		}
		for _, project := range s.Connection.Projects {
			if m := s.For(project).Models; m.RefreshAfter <= 0 || m.RefreshAfter >= m.StaleAfter {
				t.Errorf("%s: %+v", project, m)
			}
		}
	})
}
