package config

import (
	"regexp"
	"strings"

	"gopkg.in/ini.v1"
)

// parse returns the entries of a file, in order. The library gets one line at a time, because it
// keeps no line numbers and stops at the first fault.
func (l *loader) parse(file, text string) []entry {
	var entries []entry
	var section entry
	var skipping bool // the keys under a heading that is at fault
	firstLine := map[[3]string]int{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		here := entry{file: file, line: i + 1}
		name, value, ok := parseLine(line)
		e := entry{file, here.line, section.section, name, section.project, value}
		key := [3]string{e.section, e.project, e.name}
		switch {
		case !ok:
			l.fail(here, "want [section], key = value, or a comment that starts with #")
			skipping = skipping || line[0] == '['
		case line[0] == '[':
			section = here
			section.section, section.project, _ = strings.Cut(name, ".")
			skipping = !l.checkSection(section)
		case skipping:
		case section.line == 0:
			l.fail(here, "a key comes before any [section]%s", l.hint(e))
		case firstLine[key] > 0:
			l.fail(e, "set again, after line %d", firstLine[key])
		default:
			firstLine[key] = e.line
			entries = append(entries, e)
		}
	}
	return entries
}

var (
	// Comments and quotes stay in a value, since what they mean depends on the key: see [entry.value].
	rawValues = ini.LoadOptions{Insensitive: true, IgnoreInlineComment: true, IgnoreContinuation: true, PreserveSurroundedQuote: true}
	// No option stops the library from taking a password's ` or """ for a quote. A NUL in front does, and no file holds one.
	hideQuotes = strings.NewReplacer("`", "\x00`", `"`, "\x00\"")
	// Messages quote names, and any other text may be a secret.
	plainName = regexp.MustCompile(`^\w[\w.-]*$`)
)

// parseLine returns the lower-case name in a [section] line, or the name and value in a key's line.
func parseLine(line string) (name, value string, ok bool) {
	heading := line[0] == '['
	if heading {
		line = headingComment.ReplaceAllString(line, "")
	}
	parsed, err := ini.LoadSources(rawValues, []byte(hideQuotes.Replace(line)))
	if err != nil {
		return "", "", false // err would quote the line
	}
	sections := parsed.Sections()
	last := sections[len(sections)-1]
	if heading && strings.HasSuffix(line, "]") {
		name = strings.TrimSpace(last.Name())
	}
	for _, k := range last.Keys() {
		name, value = k.Name(), strings.ReplaceAll(k.Value(), "\x00", "")
	}
	return name, value, plainName.MatchString(name)
}

var (
	quotedValue    = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)')(?:\s+[#;].*)?$`)
	comment        = regexp.MustCompile(`(?:^|\s+)[#;].*`)
	headingComment = regexp.MustCompile(`\s*[#;].*`)
)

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
