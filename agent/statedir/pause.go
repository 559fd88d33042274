package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Pause is an administrator's order to start nothing in a project. Its times are by this machine's clock.
type Pause struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"` // zero if it lasts until `resume`
}

// Paused returns the pause that holds in a project. A note that cannot be understood counts as a pause with no end.
func (d Dir) Paused(project string, now time.Time) (Pause, bool) {
	path := d.notePath("paused", project)
	if _, err := os.Stat(path); err != nil {
		return Pause{}, false
	}
	var p Pause
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &p) != nil {
		return Pause{}, true
	}
	return p, p.Until.IsZero() || now.Before(p.Until)
}

// NotePause pauses a project. On a full disk, an empty note has to do, which cannot say when the pause ends.
func (d Dir) NotePause(project string, p Pause) error {
	path := d.notePath("paused", project)
	err := d.write(path, p)
	if errors.Is(err, syscall.ENOSPC) && p.Until.IsZero() {
		return d.create(filepath.Base(path))
	}
	return err
}

// ClearPause ends a project's pause, if it has one.
func (d Dir) ClearPause(project string) error { return d.unlink(d.notePath("paused", project)) }

// Waiting is the work that the last run left for `plan` and `apply`.
type Waiting struct {
	Since   time.Time `json:"since"`
	Actions int       `json:"actions"`
}

// Waiting is zero if nothing in the project waits for approval.
func (d Dir) Waiting(project string) (w Waiting) {
	text, _ := os.ReadFile(d.notePath("waiting", project)) // no file, no plan
	_ = json.Unmarshal(text, &w)
	return w
}

// NoteWaiting records how many actions wait for approval.
func (d Dir) NoteWaiting(project string, actions int, now time.Time) error {
	w := d.Waiting(project)
	switch {
	case actions == w.Actions:
		return nil
	case actions == 0:
		return d.unlink(d.notePath("waiting", project))
	case w.Actions == 0:
		w.Since = now.UTC()
	}
	return d.write(d.notePath("waiting", project), Waiting{w.Since, actions})
}

func (d Dir) notePath(kind, project string) string {
	return filepath.Join(string(d), kind+"-"+url.PathEscape(strings.ToLower(project))+".json")
}

// write replaces a note in one step, since other processes read it without a lock.
func (d Dir) write(path string, note any) error {
	dir, err := d.make()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "note")
	if err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := json.NewEncoder(file).Encode(note); err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	return errors.Join(os.Rename(file.Name(), path), file.Sync()) // it holds before a slow disk has it
}

func (d Dir) unlink(path string) error {
	if err := d.CheckOwner(); err != nil {
		return err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("state folder: %w", err)
	}
	return nil
}
