package statedir

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A refusal is an empty file, which even a full disk takes. Its name holds a salt and a slow hash of the credentials.
const refusedPrefix = "refused-login-"

// NoteRefusal records that Kylin refused these credentials.
func (d Dir) NoteRefusal(credentials string) error {
	if len(d.refusals(credentials)) > 0 {
		return nil
	}
	dir, err := d.make()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, refusedPrefix+digest(rand.Text(), credentials)), nil, 0o600)
}

// Refused reports whether these credentials were refused, and have not been accepted since.
func (d Dir) Refused(credentials string) bool { return len(d.refusals(credentials)) > 0 }

// ClearRefusal records that Kylin accepted these credentials.
func (d Dir) ClearRefusal(credentials string) (err error) {
	for _, name := range d.refusals(credentials) {
		err = errors.Join(err, os.Remove(filepath.Join(string(d), name)))
	}
	return err
}

func (d Dir) refusals(credentials string) (names []string) {
	files, _ := os.ReadDir(string(d)) // no folder, no refusal
	for _, file := range files {
		noted, isRefusal := strings.CutPrefix(file.Name(), refusedPrefix)
		if salt, _, _ := strings.Cut(noted, "-"); isRefusal && noted == digest(salt, credentials) {
			names = append(names, file.Name())
		}
	}
	return names
}

func digest(salt, credentials string) string {
	key, _ := pbkdf2.Key(sha256.New, credentials, []byte(salt), 100_000, 16) // fails only for a bad key length
	return salt + "-" + hex.EncodeToString(key)
}
