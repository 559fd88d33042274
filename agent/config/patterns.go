package config

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Patterns is a list of globs (*, ? and [a-z]) that match in any letter case.
type Patterns []string

// Match reports whether any entry matches name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := glob(pattern, name)
		return matched
	})
}

// Names reports whether an entry with no wildcard matches name.
func (p Patterns) Names(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return !strings.ContainsAny(pattern, "*?[") && strings.EqualFold(pattern, name)
	})
}

// plainSlashes hides the slashes of names such as CORP\ann from path.Match, which gives them a meaning.
var plainSlashes = strings.NewReplacer(`/`, "\x00", `\`, "\x01")

func glob(pattern, name string) (bool, error) {
	return path.Match(plainSlashes.Replace(strings.ToLower(pattern)), plainSlashes.Replace(strings.ToLower(name)))
}

// patterns reads a list with split, and checks each glob.
func patterns(split parser[[]string]) parser[Patterns] {
	return func(text string) (Patterns, error) {
		entries, err := split(text)
		for _, entry := range entries {
			if _, err := glob(entry, ""); err != nil {
				return nil, errors.New("a pattern has a bad [ ] range")
			}
		}
		return entries, err
	}
}

// tablePatterns lets an entry with no database match in every database.
func tablePatterns(text string) (Patterns, error) {
	entries, err := patterns(names)(text)
	for _, entry := range entries {
		if !strings.Contains(entry, ".") {
			entries = append(entries, "*."+entry)
		}
	}
	return entries, err
}

// pinPatterns refuses an entry that could match no index, and so would protect nothing.
func pinPatterns(text string) (Patterns, error) {
	entries, err := patterns(names)(text)
	for _, entry := range entries {
		model, id, _ := strings.Cut(entry, ":")
		if (model == "" || id == "" || strings.Trim(id, "0123456789*?[]^-") != "") && !strings.HasSuffix(model, "*") {
			return nil, errors.New("want MODEL:INDEX_ID, such as ORDERS:10001 or ORDERS:*")
		}
	}
	return entries, err
}
