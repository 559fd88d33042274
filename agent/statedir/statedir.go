// Package statedir keeps what lies beside the ledger: the locks, the note of a refused password, and
// the backups of retired models. None of it depends on the ledger being readable.
package statedir

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked means that another run is under way.
var ErrLocked = errors.New("another run holds the lock")

// Dir is the state folder.
type Dir string

// CheckOwner refuses a folder of another user's. Root could write there, but would leave
// files that the service cannot open.
func (d Dir) CheckOwner() error {
	info, err := os.Stat(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	uid := int(info.Sys().(*syscall.Stat_t).Uid)
	if uid == os.Geteuid() {
		return nil
	}
	name := fmt.Sprintf("'#%d'", uid)
	if owner, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		name = owner.Username
	}
	return fmt.Errorf("the state folder %s belongs to %s: run this command with sudo -u %[2]s", d, name)
}

func (d Dir) make(sub ...string) (string, error) {
	if err := d.CheckOwner(); err != nil {
		return "", err
	}
	path := filepath.Join(append([]string{string(d)}, sub...)...)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("state folder: %w", err)
	}
	return path, nil
}

// Two locks let a run tell another run, which it yields to, from the daemon's brief check, which it waits for.
const (
	runLock  = "run.lock"
	workLock = "work.lock"
)

// LockRun is held by whatever changes Kylin or the ledger at a person's or the schedule's request.
func (d Dir) LockRun(ctx context.Context) (unlock func(), err error) {
	run, err := d.tryLock(runLock)
	if err != nil {
		return nil, err
	}
	work := flock.New(filepath.Join(string(d), workLock))
	if _, err := work.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		run.Close()
		return nil, err
	}
	return func() { work.Close(); run.Close() }, nil
}

// LockCheck is held by the check between runs. A run does that check itself.
func (d Dir) LockCheck() (unlock func(), err error) {
	work, err := d.tryLock(workLock)
	if err != nil {
		return nil, err
	}
	return func() { work.Close() }, nil
}

// Busy reports whether a run or a check is under way.
func (d Dir) Busy() bool {
	work := flock.New(filepath.Join(string(d), workLock), flock.SetFlag(os.O_RDONLY))
	defer work.Close()
	free, err := work.TryRLock()
	return err == nil && !free
}

func (d Dir) tryLock(name string) (*flock.Flock, error) {
	dir, err := d.make()
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, name))
	if got, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	} else if !got {
		return nil, fmt.Errorf("%w in %s", ErrLocked, d)
	}
	return lock, nil
}

// SaveBackup stores a model's definition, safely on disk, and returns the file's path.
func (d Dir) SaveBackup(project, model string, at time.Time, zip []byte) (string, error) {
	dir, err := d.make("backups")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, url.PathEscape(fmt.Sprintf("%s-%s-%s.zip", project, model, at.UTC().Format("20060102T150405"))))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(zip)
	return path, errors.Join(err, file.Close())
}

// Writable makes the folder if there is none, and checks that a run could write in it.
func (d Dir) Writable() error {
	dir, err := d.make()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "check")
	if err != nil {
		return fmt.Errorf("state folder: %w", err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// LockProject is held while a process works on what it knows of a project, and not while it waits.
func (d Dir) LockProject(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(string(d), "project-"+url.PathEscape(strings.ToLower(name))+".lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("state folder: %w", err)
	}
	return func() { lock.Close() }, nil
}

// Place names this host and folder, without telling either.
func (d Dir) Place() string {
	host, _ := os.Hostname()
	path, _ := filepath.Abs(string(d))
	hash := sha256.Sum256([]byte(host + "\n" + path))
	return hex.EncodeToString(hash[:8])
}
