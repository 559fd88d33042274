package plan

import "testing"

func TestNamesStayNamesInProbes(t *testing.T) {
	if got, want := CountProbe(`DW.A"; DROP TABLE B --`).SQL, `SELECT COUNT(*) FROM "DW"."A""; DROP TABLE B --"`; got != want {
		t.Errorf("got %s", got)
	}
}
