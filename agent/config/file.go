package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"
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

var (
	sectionLine = regexp.MustCompile(`^\[\s*(\w[\w.-]*)\s*\]\s*(?:[#;].*)?$`)
	keyLine     = regexp.MustCompile(`^(\w[\w.-]*)[\s\p{Zs}]*[=:](.*)$`)
	quotedValue = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)')(?:\s+[#;].*)?$`)
	comment     = regexp.MustCompile(`(?:^|\s+)[#;].*`)
)

// parse returns the entries of a file, in order.
func (l *loader) parse(file, text string) []entry {
	parsed, err := ini.LoadSources(ini.LoadOptions{
		Insensitive: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		AllowShadows: true, AllowDuplicateShadowValues: true, // keeps repeated keys, in linear time
	}, l.screen(file, text))
	if err != nil {
		l.fail(entry{file: file}, "the file is not in INI format") // err would quote the line
		return nil
	}
	var entries []entry
	for _, section := range parsed.Sections() {
		for _, k := range section.Keys() {
			for i, numbered := range k.ValueWithShadows() {
				number, value, _ := strings.Cut(numbered, " ")
				e := entry{file: file, name: k.Name(), text: strings.TrimSpace(value)}
				e.line, _ = strconv.Atoi(number)
				e.section, e.project, _ = strings.Cut(section.Name(), ".")
				if i > 0 {
					l.fail(e, "set again, after line %d", entries[len(entries)-1].line)
					break
				}
				entries = append(entries, e)
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.line - b.line })
	return entries
}

// screen reports every malformed line, where the library would stop at the first
// and quote it. It puts the line's number before each value, which messages need,
// and which keeps the library from taking a password's backtick for a quote.
func (l *loader) screen(file, text string) []byte {
	var screened []byte
	var inSection, skipping bool
	for i, line := range strings.Split(text, "\n") {
		here := entry{file: file, line: i + 1}
		line = strings.TrimSpace(line)
		section, pair := sectionLine.FindStringSubmatch(line), keyLine.FindStringSubmatch(line)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case section != nil:
			here.section, here.project, _ = strings.Cut(strings.ToLower(section[1]), ".")
			inSection, skipping = true, !l.checkSection(here)
			screened = fmt.Appendf(screened, "[%s]\n", strings.TrimSuffix(section[1], "."))
		case pair == nil:
			l.fail(here, "want [section], key = value, or a comment that starts with #")
			skipping = skipping || line[0] == '['
		case skipping:
		case !inSection:
			l.fail(here, "a key comes before any [section]%s", l.hint(entry{name: pair[1]}))
		default:
			screened = fmt.Appendf(screened, "%s = %d %s\n", pair[1], here.line, pair[2])
		}
	}
	return screened
}

// value strips an entry's quotes and comment.
func (e entry) value(t trait) string {
	if match := quotedValue.FindStringSubmatch(e.text); match != nil {
		return match[1] + match[2]
	}
	if t&verbatim != 0 {
		return e.text
	}
	return comment.ReplaceAllString(e.text, "")
}
