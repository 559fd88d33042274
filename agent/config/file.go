package config

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// entry is one "key = value" line. With fewer fields it is a place that a message points to.
type entry struct {
	file          string
	line          int
	section, name string // lower case, until the key is known
	project       string // of [section.project]
	text          string // with its quotes and comment
}

func (e entry) String() string {
	place := e.file
	if e.line > 0 {
		place += ":" + strconv.Itoa(e.line)
	}
	if e.section != "" {
		place += ": [" + strings.TrimSuffix(e.section+"."+e.project, ".") + "]"
	}
	return strings.TrimSpace(place + " " + e.name)
}

// readText reads a small file in UTF-8, or in UTF-16 with a byte order mark. Its errors leave the name out.
func readText(name string) (string, error) {
	var data []byte
	f, err := os.Open(name)
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, maxFileSize+1))
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", errors.New("permission denied; run the command as the service's user, with sudo -u kylin-autopilot")
	case err != nil:
		return "", cmp.Or(errors.Unwrap(err), err)
	case len(data) > maxFileSize:
		return "", errors.New("the file is larger than 1 MiB")
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || slices.Contains(data, 0) {
		return "", errors.New("the file is not text; save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}
