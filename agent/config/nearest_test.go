package config

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"DW.ORDERS", "DW.SALARIES", "FINANCE_GL"}
	for pattern, want := range map[string]string{
		"DW.SALARY": "; did you mean DW.SALARIES?",
		"salary":    "; did you mean DW.SALARIES?",
		"FINANCE":   "; did you mean FINANCE_GL?",
		"HR.*":      "",
	} {
		if got := Nearest(pattern, names); got != want {
			t.Errorf("%s: got %q", pattern, got)
		}
	}
}
