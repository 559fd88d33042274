package config

import (
	"strings"
	"testing"
)

// A password that the library changed would draw a refused login.
func FuzzAValueStaysWhole(f *testing.F) {
	for _, value := range []string{"", "a#b;c", "`a`", "`a", `"""a`, `"a"`, "'a'", `a\`, `"a\"b"`, "%(host)s", "a=b:c", "[a]"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsAny(value, "\x00\r\n") {
			t.Skip("readText leaves none of these in a line")
		}
		name, got, ok := parseLine("Password = " + value)
		if !ok || name != "password" || got != strings.TrimSpace(value) {
			t.Errorf("%q: got %q = %q, %v", value, name, got, ok)
		}
	})
}
