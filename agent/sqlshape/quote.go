package sqlshape

import "strings"

var quoter = strings.NewReplacer(`"`, `""`, `.`, `"."`)

// Quote writes a name with its qualifiers so that SQL can read it only as a name.
func Quote(name string) string { return `"` + quoter.Replace(name) + `"` }

// QuoteAll writes a list of names.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// SplitName parts ALIAS.COLUMN, or DATABASE.TABLE.
func SplitName(qualified string) (qualifier, name string) {
	i := strings.LastIndex(qualified, ".")
	return qualified[:max(i, 0)], qualified[i+1:]
}
