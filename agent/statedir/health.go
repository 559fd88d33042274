package statedir

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

const healthFile = "failing.json"

// Failing says since when the checks between runs have failed, and why the last one did.
type Failing struct {
	Since time.Time `json:"since"`
	Error string    `json:"error"`
}

// Failing is zero while the checks work.
func (d Dir) Failing() (f Failing) {
	text, _ := os.ReadFile(filepath.Join(string(d), healthFile)) // no file, no failure
	_ = json.Unmarshal(text, &f)
	return f
}

// NoteHealth records how a check went.
func (d Dir) NoteHealth(failure error, now time.Time) error {
	before, path := d.Failing(), filepath.Join(string(d), healthFile)
	switch {
	case failure == nil && before.Since.IsZero(), failure != nil && before.Error == failure.Error():
		return nil
	case failure == nil:
		return os.Remove(path)
	}
	text, _ := json.Marshal(Failing{cmp.Or(before.Since, now.UTC()), failure.Error()})
	return os.WriteFile(path, text, 0o600)
}
