package sqlshape

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// wordBytes holds the upper case of each ASCII byte that can be part of a word, and else 0.
var wordBytes = func() (table [256]byte) {
	for _, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") {
		table[c], table[unicode.ToLower(rune(c))] = c, c
	}
	return table
}()

var (
	symbols = [utf8.RuneSelf]kind{
		'(': opening, ')': closing, '[': opening, ']': closing, ',': comma, '.': dot, ';': semicolon, '?': parameter,
		'+': plus, '-': minus, '*': star, '=': equal, '<': less, '>': greater, '}': escapeMark,
	}
	escapeTypes = map[uint64]uint64{hashOf("D"): hashOf("DATE"), hashOf("T"): hashOf("TIME"), hashOf("TS"): hashOf("TIMESTAMP")}
)

// A scanner cuts any text into tokens. Strings have no backslash escapes, and "…" is a name.
type scanner struct {
	src      string
	pos      int
	unclosed string // what the last token was, if the text ended inside it
	bindings string // the comment with a prepared statement's values, once it has been passed
}

// scan reads the next token into t.
func (s *scanner) scan(t *token) {
	src, i := s.src, s.pos
	for i < len(src) && src[i] <= ' ' {
		i++
	}
	t.start, s.pos = i, i
	switch {
	case i == len(src):
		t.kind, t.hash = eof, 0
	case wordBytes[src[i]] != 0 && !isDigit(src[i]):
		s.word(t)
	default:
		s.other(t)
	}
	t.end = s.pos
}

func (s *scanner) other(t *token) {
	rest := s.src[s.pos:]
	c, next := rest[0], s.at(s.pos+1)
	switch {
	case isDigit(c), c == '.' && isDigit(next):
		s.number(t)
	case c == '\'':
		s.quoted(t, text, "string")
	case c == '"', c == '`':
		s.quoted(t, name, "quoted name")
	case c == '-' && strings.HasPrefix(rest, bindingsStart):
		s.through(t, comment, 2, bindingsEnd, "comment")
		s.bindings = s.src[t.start:s.pos]
	case c == '-' && next == '-', c == '/' && next == '/':
		s.lineComment(t)
	case c == '/' && next == '*':
		s.through(t, comment, 2, "*/", "comment")
		if s.at(t.start+2) == '+' {
			s.findPriority(t, "MODEL_PRIORITY")
		}
	case c == '{':
		s.escape(t)
	case c >= utf8.RuneSelf:
		s.nonASCII(t)
	case c == '<' && next == '>', c == '!' && next == '=':
		t.kind, t.hash = unequal, hashOf("<>")
		s.pos += 2
	case (c == '<' || c == '>') && next == '=':
		t.kind, t.hash = symbols[c], hashOf(rest[:2])
		s.pos += 2
	default:
		if t.kind, t.hash = symbols[c], mix(hashSeed, c); t.kind == name {
			t.kind = operator
		}
		s.pos++
	}
}

func (s *scanner) word(t *token) {
	src, i, hash := s.src, s.pos, hashSeed
	for i < len(src) {
		if c := wordBytes[src[i]]; c != 0 {
			hash = mix(hash, c)
			i++
			continue
		}
		if src[i] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(src[i:])
		if isBlank(r) || r == '‘' || r == '；' {
			break
		}
		for _, c := range []byte(string(unicode.ToUpper(r))) {
			hash = mix(hash, c)
		}
		i += size
	}
	word := src[s.pos:i]
	t.kind, t.hash, s.pos = keywords[keywords.slot(hash)].kind, hash, i
	// N'…', X'…' and _UTF8'…' are strings.
	if s.at(i) == '\'' && (len(word) == 1 || word[0] == '_') {
		s.quoted(t, text, "string")
	}
}

func (s *scanner) nonASCII(t *token) {
	switch r, size := utf8.DecodeRuneInString(s.src[s.pos:]); {
	case isBlank(r):
		t.kind = comment
		s.pos += size
	case r == '；':
		t.kind, t.hash = semicolon, hashOf(";")
		s.pos += size
	case r == '‘': // A word processor's quotes are no SQL, but what they hold is as private.
		s.through(t, text, size, "’", "string")
	default:
		s.word(t)
	}
}

func (s *scanner) number(t *token) {
	i := s.pos
	for isDigit(s.at(i)) || s.at(i) == '.' {
		i++
	}
	switch letter, next := wordBytes[s.at(i)], s.at(i+1); {
	case letter == 'E' && (isDigit(next) || (next == '-' || next == '+') && isDigit(s.at(i+2))):
		for i += 2; isDigit(s.at(i)); {
			i++
		}
	case letter == 'X':
		for wordBytes[s.at(i)] != 0 {
			i++
		}
	}
	t.kind, t.hash = number, hashSeed
	for ; s.pos < i; s.pos++ {
		t.hash = mix(t.hash, s.src[s.pos]|0x20) // Folds 1E3 into 1e3, and sets it apart from the name "1E3".
	}
}

// quoted reads up to the closing quote. A doubled quote stands for itself.
func (s *scanner) quoted(t *token, k kind, what string) {
	src, quote, hash := s.src, s.src[s.pos], hashSeed
	if k == text {
		hash = mix(hash, quote)
	}
	for i := s.pos + 1; i < len(src); i++ {
		if src[i] == quote {
			if i++; s.at(i) != quote {
				t.kind, t.hash, s.pos = k, hash, i
				return
			}
		}
		hash = mix(hash, src[i])
	}
	// Even an unclosed name counts as text, since it may have swallowed literals.
	t.kind, t.hash, s.pos, s.unclosed = text, hash, len(src), what
}

// through reads a token that ends with terminator, which is sought after the first skip bytes.
func (s *scanner) through(t *token, k kind, skip int, terminator, what string) {
	body, after, found := strings.Cut(s.src[s.pos+skip:], terminator)
	if !found {
		s.unclosed = what
	}
	t.kind, t.hash, s.pos = k, hashOf(body), len(s.src)-len(after)
}

func (s *scanner) lineComment(t *token) {
	for s.pos < len(s.src) && s.src[s.pos] != '\n' && s.src[s.pos] != '\r' {
		s.pos++
	}
	t.kind = comment
	s.findPriority(t, "CubePriority")
}

// findPriority turns a comment that steers the choice of model into a hint, hashed by the models that it names.
func (s *scanner) findPriority(t *token, directive string) {
	for rest := s.src[t.start:s.pos]; ; {
		before, after, found := strings.Cut(rest, "(")
		if !found {
			return
		}
		before = strings.TrimSpace(before)
		if strings.EqualFold(before[max(0, len(before)-len(directive)):], directive) {
			t.kind, t.hash = priorityHint, hashSeed
			for i := 0; i < len(after) && after[i] != ')'; i++ {
				if after[i] > ' ' {
					t.hash = mix(t.hash, after[i]|0x20)
				}
			}
			return
		}
		rest = after
	}
}

// escape reads the start of a JDBC escape, so that {d '…'} comes out as DATE '…', and {fn f(x)} as f(x).
func (s *scanner) escape(t *token) {
	for s.pos++; s.pos < len(s.src) && s.src[s.pos] <= ' '; {
		s.pos++
	}
	end, hash := s.pos, hashSeed
	for ; wordBytes[s.at(end)] != 0; end++ {
		hash = mix(hash, wordBytes[s.src[end]])
	}
	t.kind = escapeMark
	if typeName, ok := escapeTypes[hash]; ok {
		t.kind, t.hash, s.pos = dateType, typeName, end
	} else if hash == hashOf("FN") || hash == hashOf("OJ") {
		s.pos = end
	}
}

// at returns the byte at i, or 0 past the end.
func (s *scanner) at(i int) byte {
	if i < len(s.src) {
		return s.src[i]
	}
	return 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }
