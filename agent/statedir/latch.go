package statedir

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Each note is an empty file, which even a full disk takes. The name of a refusal holds a salt and a slow hash of the credentials.
const (
	refusedPrefix  = "refused-login-"
	acceptedPrefix = "accepted-login-"
	doubtfulPrefix = "doubtful-refusal-" // followed by a time
)

// NoteRefusal records that Kylin refused these credentials.
func (d Dir) NoteRefusal(credentials string) error {
	if d.Refused(credentials) {
		return nil
	}
	return d.create(refusedPrefix + digest(rand.Text(), credentials))
}

// Refused reports whether these credentials were refused, and have not been accepted since.
func (d Dir) Refused(credentials string) bool { return len(d.refusals(credentials)) > 0 }

// ClearRefusal records that Kylin accepted these credentials.
func (d Dir) ClearRefusal(credentials string) error {
	return d.remove(d.refusals(credentials))
}

// NoteAccepted records that these credentials work.
func (d Dir) NoteAccepted(credentials string) error {
	if d.Accepted(credentials) {
		return nil
	}
	return errors.Join(d.remove(d.files(acceptedPrefix)), d.create(acceptedName(credentials)))
}

// Accepted reports whether these credentials have worked.
func (d Dir) Accepted(credentials string) bool {
	return slices.Contains(d.files(acceptedPrefix), acceptedName(credentials))
}

// acceptedName keeps one byte of a hash, from which no password can be found. If a wrong one passes for it, that costs a few more tries.
func acceptedName(credentials string) string {
	return fmt.Sprintf("%s%02x", acceptedPrefix, sha256.Sum256([]byte(credentials))[0])
}

// NoteDoubt records a refusal that may have been an outage.
func (d Dir) NoteDoubt(at time.Time) error {
	return d.create(fmt.Sprintf("%s%d-%s", doubtfulPrefix, at.Unix(), rand.Text()))
}

// Doubts counts such refusals since the last login that worked, and says when the last one was.
func (d Dir) Doubts() (count int, last time.Time) {
	for _, name := range d.files(doubtfulPrefix) {
		var seconds int64
		_, _ = fmt.Sscanf(name, doubtfulPrefix+"%d", &seconds)
		count, last = count+1, time.Unix(max(seconds, last.Unix()), 0)
	}
	return count, last
}

// ClearDoubts follows a login that worked.
func (d Dir) ClearDoubts() error { return d.remove(d.files(doubtfulPrefix)) }

func (d Dir) create(name string) error {
	dir, err := d.make()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), nil, 0o600)
}

func (d Dir) remove(names []string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(string(d), name)))
	}
	return err
}

func (d Dir) files(prefix string) (names []string) {
	files, _ := os.ReadDir(string(d)) // no folder, no note
	for _, file := range files {
		if strings.HasPrefix(file.Name(), prefix) {
			names = append(names, file.Name())
		}
	}
	return names
}

func (d Dir) refusals(credentials string) []string {
	return slices.DeleteFunc(d.files(refusedPrefix), func(name string) bool {
		noted := strings.TrimPrefix(name, refusedPrefix)
		salt, _, _ := strings.Cut(noted, "-")
		return noted != digest(salt, credentials)
	})
}

func digest(salt, credentials string) string {
	key, _ := pbkdf2.Key(sha256.New, credentials, []byte(salt), 100_000, 16) // fails only for a bad key length
	return salt + "-" + hex.EncodeToString(key)
}
