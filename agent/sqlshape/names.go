package sqlshape

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// Names are the names that are known to be no values: a project's databases, tables, columns and models.
// The zero value and nil know none. It is safe for concurrent use.
type Names struct {
	mu    sync.RWMutex
	known map[string]bool
}

// Add takes names in any case. A dotted one, such as DW.ORDERS, adds each part.
func (n *Names) Add(names ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.known == nil {
		n.known = map[string]bool{}
	}
	for _, name := range names {
		for part := range strings.SplitSeq(strings.ToUpper(name), ".") {
			n.known[part] = true
		}
	}
}

func (n *Names) has(name string) bool {
	if n == nil {
		return false
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.known[strings.ToUpper(name)]
}

func (n *Names) isEmpty() bool {
	if n == nil {
		return true
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	return len(n.known) == 0
}

// wordList has the words of SQL and of Kylin's, Calcite's, Spark's and Java's messages, without
// their regular endings. Add a word if a message is hard to read without it, unless it is a person's name.
//
//go:embed words.txt
var wordList string

var vocabulary = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(wordList) {
		words[word] = true
	}
	return words
})

// isCommonWord accepts a keyword, a word of the list, or several with underscores between them.
func isCommonWord(word string) bool {
	if kindOfWord(word) != name {
		return true
	}
	for part := range strings.SplitSeq(word, "_") {
		if slices.Contains(alsoNames, part) || !isListed(strings.ToLower(strings.ReplaceAll(part, "’", "'"))) {
			return false
		}
	}
	return true
}

var (
	endings   = []string{"s", "es", "d", "ed", "ing", "'t", "n't", "'s", "'re", "'ve", "'ll"}
	alsoNames = []string{"Will", "May", "Long", "Page"}
)

func isListed(word string) bool {
	return vocabulary()[word] || slices.ContainsFunc(endings, func(ending string) bool {
		stem, ok := strings.CutSuffix(word, ending)
		return ok && len(stem) >= 3 && vocabulary()[stem]
	})
}

func kindOfWord(word string) kind { return keywords[keywords.slot(hashOf(strings.ToUpper(word)))].kind }
