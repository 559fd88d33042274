package config

import (
	"slices"
	"strings"
)

// checkSection reports a section that does not exist.
func (l *loader) checkSection(e entry) bool {
	var sections []string
	for _, k := range l.table {
		sections = append(sections, k.section)
	}
	switch {
	case !slices.Contains(sections, e.section):
		l.fail(e, "unknown section%s", didYouMean(e.section, sections))
	case e.project != "" && !slices.Contains(projectSections, e.section):
		l.fail(e, "only these sections can be set per project: %s", strings.Join(projectSections, ", "))
	default:
		return true
	}
	return false
}

// known returns the entries whose keys exist, spelled as the manual does, and reports the rest.
func (l *loader) known(entries []entry) []entry {
	var found []entry
	var secretMayFollow bool
	for _, e := range entries {
		k, ok := find(l.table, e)
		switch {
		case ok:
			e.name = k.name
			found = append(found, e)
		case secretMayFollow && l.hint(e) == "":
			// A secret that slipped onto its own line looks like a key if it holds = or :.
			e.name = ""
			l.fail(e, "unknown key; a value must be on the same line as its key")
		default:
			l.fail(e, "unknown key%s", l.hint(e))
		}
		secretMayFollow = k.traits&private != 0 && (e.text == "" || strings.EqualFold(e.text, "Basic"))
	}
	return found
}

func find(keys []key, e entry) (key, bool) {
	for _, k := range keys {
		if k.section == e.section && strings.EqualFold(k.name, e.name) {
			return k, true
		}
	}
	return key{}, false
}

// hint names the section that an unknown key belongs in, or the key that it resembles.
func (l *loader) hint(e entry) string {
	var siblings []string
	for _, k := range l.table {
		if k.section == e.section {
			siblings = append(siblings, k.name)
		} else if strings.EqualFold(k.name, e.name) {
			return "; it belongs in [" + k.section + "]"
		}
	}
	return didYouMean(e.name, siblings)
}

func didYouMean(name string, candidates []string) string {
	best, fewest := "", 3
	for _, candidate := range candidates {
		if len(name) > len(candidate)+fewest {
			continue
		}
		if edits := editDistance(name, strings.ToLower(candidate)); edits < fewest {
			best, fewest = "; did you mean "+candidate+"?", edits
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
