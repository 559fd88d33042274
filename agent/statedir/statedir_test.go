package statedir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestARunYieldsToARunAndWaitsForACheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := Dir(filepath.Join(t.TempDir(), "new"))
		endCheck, err := dir.LockCheck()
		if err != nil || !dir.Busy() {
			t.Fatal(err)
		}
		time.AfterFunc(time.Second, endCheck)
		endRun, err := dir.LockRun(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		_, runErr := dir.LockRun(t.Context())
		_, checkErr := dir.LockCheck()
		if endRun(); !errors.Is(runErr, ErrLocked) || !errors.Is(checkErr, ErrLocked) || dir.Busy() {
			t.Errorf("got %v and %v", runErr, checkErr)
		}
	})
}

func TestEachRefusalIsRememberedUntilItIsCleared(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := errors.Join(dir.NoteRefusal("a"), dir.NoteRefusal("b"), dir.ClearRefusal("a")); err != nil {
		t.Fatal(err)
	}
	if dir.Refused("a") || !dir.Refused("b") {
		t.Error("only b should be refused")
	}
}

func TestABackupStaysInItsFolder(t *testing.T) {
	dir := t.TempDir()
	path, err := Dir(dir).SaveBackup("../p", "M/1", time.Unix(0, 0), []byte("PK"))
	if saved, _ := os.ReadFile(path); err != nil || string(saved) != "PK" || filepath.Dir(path) != filepath.Join(dir, "backups") {
		t.Errorf("got %s, %v", path, err)
	}
}
