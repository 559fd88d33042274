package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxProblems keeps the answer to a file of some other kind readable.
const maxProblems = 50

// loader collects what the files say, and what is wrong with them.
type loader struct {
	*draft
	table    []key
	files    []string
	getenv   func(string) string
	entries  []entry         // of known keys, in the order of the files
	refused  map[string]bool // names of keys with a bad value, about which cross-checks keep quiet
	problems []problem
}

type problem struct {
	entry
	message string
}

// Load reads files, of which later ones win, and reports all their faults in
// one error, a line each. getenv supplies KYLIN_PASSWORD and the default state folder.
func Load(files []string, getenv func(string) string) (Settings, error) {
	l := &loader{draft: newDraft(), files: files, getenv: getenv, refused: map[string]bool{}}
	l.table = l.keys()
	complete := true
	for _, file := range files {
		text, err := readText(file)
		if err != nil {
			l.fail(entry{file: file}, "%v", err)
			complete = false
		}
		l.entries = append(l.entries, l.known(l.parse(file, text))...)
	}
	byProject := map[string][]entry{}
	for _, e := range l.entries {
		byProject[e.project] = append(byProject[e.project], e)
	}
	l.apply(l.draft, byProject[""])
	delete(byProject, "")
	// What seems to be missing may be in the file that could not be read.
	if complete {
		l.settleConnection()
		l.settleCredentials()
		l.settleStateDir()
		l.checkFreshness(l.Models, l.general())
		l.settleProjects(byProject)
	}
	if len(l.problems) > 0 {
		return Settings{}, l.err()
	}
	return l.Settings, nil
}

// apply sets d's fields: the time zone first, since cron and window are read in it.
func (l *loader) apply(d *draft, entries []entry) {
	keys := d.keys()
	for _, zone := range []bool{true, false} {
		for _, e := range entries {
			if k, _ := find(keys, e); (k.name == "timezone") == zone {
				l.set(k, e)
			}
		}
	}
}

func (l *loader) set(k key, e entry) {
	var err error
	value := e.value(k.traits)
	switch {
	case k.traits&verbatim == 0 && strings.ContainsFunc(value, isControl):
		err = errors.New("it holds a control character")
	case k.traits&fileName != 0 && strings.HasPrefix(value, "~"):
		err = errors.New("~ is not expanded, so write the whole path")
	case k.traits&fileName != 0 && value != "" && !filepath.IsAbs(value):
		err = k.set(filepath.Join(filepath.Dir(e.file), value))
	default:
		err = k.set(value)
	}
	if err == nil {
		return
	}
	l.refused[k.name] = true
	if k.traits&private != 0 {
		l.fail(e, "bad value: %v", err)
	} else {
		l.fail(e, "bad value %.80q: %v", value, err)
	}
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\t' }

// settleProjects lays each project's own sections over the general ones.
func (l *loader) settleProjects(byProject map[string][]entry) {
	l.projects = map[string]Project{}
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		entries, own := byProject[project], *l.draft
		listed := slices.ContainsFunc(l.Connection.Projects, func(name string) bool { return strings.EqualFold(name, project) })
		if !listed && !l.refused["project"] {
			l.fail(entries[0], "%s is not listed in [connection] project%s", project, didYouMean(project, l.Connection.Projects))
		}
		l.apply(&own, entries)
		l.checkFreshness(own.Models, entries)
		l.projects[project] = own.Project
	}
}

// general returns the entries that hold for all projects.
func (l *loader) general() []entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e entry) bool { return e.project != "" })
}

// last returns the entry that won for one of a section's keys. If none is set, it has no line and points to all files.
func (l *loader) last(entries []entry, section string, names ...string) entry {
	for _, e := range slices.Backward(entries) {
		if e.section == section && slices.Contains(names, e.name) {
			return e
		}
	}
	return entry{file: strings.Join(l.files, ", "), section: section, name: names[0]}
}

func (l *loader) fail(e entry, format string, args ...any) {
	l.problems = append(l.problems, problem{e, fmt.Sprintf(format, args...)})
}

// err lists the problems by file and line, and then what is missing.
func (l *loader) err() error {
	position := func(p problem) int {
		if i := slices.Index(l.files, p.file); i >= 0 && p.line > 0 {
			return i
		}
		return len(l.files)
	}
	slices.SortStableFunc(l.problems, func(a, b problem) int {
		return cmp.Or(position(a)-position(b), a.line-b.line)
	})
	var lines []string
	for i, p := range l.problems {
		if i == maxProblems {
			lines = append(lines, "and "+strconv.Itoa(len(l.problems)-i)+" more")
			break
		}
		lines = append(lines, p.String()+": "+p.message)
	}
	return errors.New(strings.Join(lines, "\n"))
}
