package kylintest

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	stringToken
	numberToken
	symbolToken
)

// token holds names in upper case, since Kylin ignores their case.
type token struct {
	kind     tokenKind
	text     string
	from, to int // its place in the SQL
}

// rejectSQL stops reading a statement; Project.read turns it into the statement's error.
func rejectSQL(format string, args ...any) { refuse("KE-020029001", format, args...) }

func lex(sql string) []token {
	tokens := make([]token, 0, len(sql)/4+1)
	for at := 0; sql != ""; {
		c, size := sql[0], 1
		add := func(kind tokenKind, text string) { tokens = append(tokens, token{kind, text, at, at + size}) }
		switch {
		case c <= ' ':
		case strings.HasPrefix(sql, "--"):
			size = prefixLength(sql, func(c byte) bool { return c != '\n' && c != '\r' })
		case strings.HasPrefix(sql, "/*"):
			end := strings.Index(sql[2:], "*/")
			if end < 0 {
				rejectSQL("Lexical error: a comment is not closed")
			}
			size = end + 4
		case c == '\'':
			size = quotedLength(sql)
			add(stringToken, sql[1:size-1])
		case c == '"' || c == '`':
			size = quotedLength(sql)
			name := strings.ReplaceAll(sql[1:size-1], sql[:1]+sql[:1], sql[:1])
			add(quotedToken, strings.ToUpper(name))
		case isDigit(c) || c == '.' && len(sql) > 1 && isDigit(sql[1]):
			size = prefixLength(sql, func(c byte) bool { return isDigit(c) || c == '.' || c == 'e' || c == 'E' })
			add(numberToken, sql[:size])
		case isWordByte(c):
			size = prefixLength(sql, isWordByte)
			add(wordToken, strings.ToUpper(sql[:size]))
		default:
			if len(sql) > 1 && twoByteSymbols[sql[:2]] {
				size = 2
			}
			add(symbolToken, sql[:size])
		}
		sql, at = sql[size:], at+size
	}
	return tokens
}

var twoByteSymbols = words("<= >= <> != ||")

func words(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}

func prefixLength(s string, belongs func(byte) bool) int {
	n := 0
	for n < len(s) && belongs(s[n]) {
		n++
	}
	return n
}

// quotedLength measures the quoted text that starts s, in which a doubled quote is an escape.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		if s[i] != s[0] {
			continue
		}
		if i++; i == len(s) || s[i] != s[0] {
			return i
		}
	}
	rejectSQL("Lexical error: a quote is not closed")
	return 0
}

var quoteOrComment = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\r\n]*|/\*.*?\*/`)

// withoutComments is a statement's sql_pattern, in which literals stay.
func withoutComments(sql string) string {
	if !strings.Contains(sql, "--") && !strings.Contains(sql, "/*") {
		return sql
	}
	return strings.TrimSpace(quoteOrComment.ReplaceAllStringFunc(sql, func(match string) string {
		if match[0] == '-' || match[0] == '/' {
			return " "
		}
		return match
	}))
}
