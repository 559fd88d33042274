package statedir

import (
	"os"
	"testing"
	"time"
)

func TestPaused(t *testing.T) {
	now := time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		note func(Dir) error
		want bool
	}{
		"with no end":     {func(d Dir) error { return d.NotePause("SALES", Pause{Since: now}) }, true},
		"before its end":  {func(d Dir) error { return d.NotePause("sales", Pause{Until: now.Add(1)}) }, true},
		"at its end":      {func(d Dir) error { return d.NotePause("sales", Pause{Until: now}) }, false},
		"another project": {func(d Dir) error { return d.NotePause("finance", Pause{}) }, false},
		"never paused":    {func(d Dir) error { return d.ClearPause("sales") }, false},
		"a damaged note":  {func(d Dir) error { return os.WriteFile(d.notePath("paused", "sales"), []byte("{"), 0o600) }, true},
	} {
		d := Dir(t.TempDir())
		err := c.note(d)
		if _, got := d.Paused("sales", now); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
