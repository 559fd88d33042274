package config

import (
	"regexp"
	"strings"
	"testing"
)

func shipped(t *testing.T, name string) string {
	t.Helper()
	text, err := readText("../../" + name)
	if err != nil {
		t.Fatal(name, err)
	}
	return text
}

// listed maps "section key" to its value, for the lines of text that match row under a heading.
func listed(text, heading, row string) map[string]string {
	values, section := map[string]string{}, ""
	for _, match := range regexp.MustCompile("(?m)"+heading+"|"+row).FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			section = match[1]
		} else {
			values[section+" "+match[2]] = match[3]
		}
	}
	return values
}

func TestReferenceListsEveryKeyWithItsDefault(t *testing.T) {
	want := map[string]string{}
	for _, k := range newDraft().keys() {
		want[k.section+" "+k.name] = k.fallback
	}
	equal(t, listed(shipped(t, "docs/settings.md"), `^## \[(\w+)\]`, "^\\| `([\\w-]+)` \\| (?:`(.*?)` )?\\|"), want)
}

func TestSampleListsEveryKeyWithItsDefault(t *testing.T) {
	want := map[string]string{}
	for _, k := range newDraft().keys() {
		if forOlderFiles := k.traits&ignored != 0 || k.section == "header" || strings.HasSuffix(k.name, "_api"); !forOlderFiles {
			want[k.section+" "+k.name] = k.fallback
		}
	}
	want["connection password_file"], want["state dir"] = "/etc/kylin-autopilot/password", "/var/lib/kylin-autopilot"
	equal(t, listed(shipped(t, "configs/autopilot.ini"), `^\[(\w+)\]`, `^;?(\w+) = ?(.*)`), want)
}

func TestSampleLoadsAsTheDefaults(t *testing.T) {
	sample := shipped(t, "configs/autopilot.ini")
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n;", "\n")} {
		got, want := load(t, text, minimal), Defaults()
		equal(t, []any{got.Connection.URL, got.API, got.Schedule, got.Log, got.Project}, []any{want.Connection.URL, want.API, want.Schedule, want.Log, want.Project})
	}
}
