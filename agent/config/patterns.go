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

// Check refuses a pattern that is not well formed.
func (p Patterns) Check() error {
	for _, pattern := range p {
		if _, err := glob(pattern, ""); err != nil {
			return errors.New("a pattern has a bad [ ] range")
		}
	}
	return nil
}

// Written returns the entries as the settings have them, without those that let a table match in every database.
func (p Patterns) Written() Patterns {
	return slices.DeleteFunc(slices.Clone(p), func(pattern string) bool {
		table, added := strings.CutPrefix(pattern, "*.")
		return added && slices.Contains(p, table)
	})
}

// Nearest offers the name that a pattern was most likely meant to match, as the end of a sentence.
func Nearest(pattern string, names []string) (offer string) {
	typed := strings.ToLower(strings.Trim(pattern, "*"))
	fewest := len(typed)/2 + 1
	for _, name := range names {
		plain := strings.ToLower(name)
		if _, table, qualified := strings.Cut(plain, "."); qualified && !strings.Contains(typed, ".") {
			plain = table
		}
		edits := editDistance(typed, plain)
		if strings.Contains(plain, typed) {
			edits = min(edits, 2)
		}
		if edits < fewest {
			offer, fewest = "; did you mean "+name+"?", edits
		}
	}
	return offer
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
		if err := Patterns(entries).Check(); err != nil {
			return nil, err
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
