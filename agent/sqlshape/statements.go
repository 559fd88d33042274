package sqlshape

import (
	"fmt"
	"strings"
)

// A Statement is one piece of a file of SQL.
type Statement struct {
	SQL  string // without the semicolon, or the comments around it other than a model-priority hint
	Line int    // where it starts, from 1
}

// Statements splits the text of a file at each semicolon, at GO on a line of its own, and where a line starts
// another statement after a whole query. Pieces that hold only comments are left out.
func Statements(text string) ([]Statement, error) {
	p := splitter{scanner: scanner{src: text}, lines: lineCounter{text: text}}
	for t := (token{}); t.kind != eof; {
		p.scan(&t)
		if err := p.take(t); err != nil {
			return nil, err
		}
	}
	return p.statements, nil
}

type splitter struct {
	scanner
	lines      lineCounter
	statements []Statement
	piece
}

// A piece is the statement so far. Its tokens are zero until there is one.
type piece struct {
	first, last token // last is no hint
	hint        token // the first since last
	escaped     token // the first string with \' in it
	end, depth  int
	hasQuery    bool // outside WITH
}

func (t token) exists() bool { return t.end > 0 }

func (p *splitter) take(t token) error {
	if err := p.checkQuotes(t); err != nil {
		return err
	}
	switch {
	case t.kind == comment:
		return nil
	case t.kind == semicolon, t.kind == eof, p.isGo(t):
		return p.finish()
	case p.startsAnother(t):
		if p.breaksBefore(t) == 0 {
			return p.errorAt(t, "a second query starts here; put a semicolon before it")
		}
		hint := p.hint
		p.end = p.last.end
		if err := p.finish(); err != nil {
			return err
		}
		p.first = hint
	}
	p.add(t)
	return nil
}

func (p *splitter) add(t token) {
	if !p.first.exists() {
		p.first = t
	}
	p.end = t.end
	switch t.kind {
	case priorityHint:
		if !p.hint.exists() {
			p.hint = t
		}
		return
	case opening:
		p.hasQuery = p.hasQuery || !p.last.exists()
		p.depth++
	case closing:
		p.depth = max(p.depth-1, 0)
	case selects:
		p.hasQuery = p.hasQuery || p.depth == 0
	}
	p.last, p.hint = t, token{}
}

func (p *splitter) finish() error {
	if p.depth > 0 {
		return p.errorAt(p.first, "the statement that starts here leaves a parenthesis open")
	}
	if p.last.exists() {
		p.statements = append(p.statements, Statement{SQL: p.src[p.first.start:p.end], Line: p.lines.at(p.first.start)})
	}
	p.piece = piece{}
	return nil
}

// checkQuotes blames \' only once the quotes have gone wrong, since 'C:\' is a whole string to Kylin.
func (p *splitter) checkQuotes(t token) error {
	source := p.source(t)
	if t.kind == text && !p.escaped.exists() && strings.Contains(source, `\'`) {
		p.escaped = t
	}
	touches := p.last.kind == text && p.last.end == t.start && (t.kind.isName() || t.kind == number)
	switch {
	case p.escaped.exists() && (p.unclosed == "string" || touches || source == `\`):
		return p.errorAt(p.escaped, `Kylin does not read \' as a quote inside a string; write two quotes instead`)
	case p.unclosed != "":
		return p.errorAt(t, "a "+p.unclosed+" starts here and is never closed")
	}
	return nil
}

func (p *splitter) isGo(t token) bool {
	if !isOneOf(p.source(t), "GO") || p.last.exists() && (p.breaksBefore(t) == 0 || !p.mayEnd()) {
		return false
	}
	next := p.peek()
	return next.kind == eof || next.kind == semicolon || lineBreaks(p.src[t.end:next.start]) > 0
}

// mayEnd reports whether a statement can end with the last token.
func (p *splitter) mayEnd() bool {
	return p.last.kind.isOperand() || p.last.kind == escapeMark || isOneOf(p.source(p.last), "ASC", "DESC", "UNKNOWN")
}

func (p *splitter) startsAnother(t token) bool {
	if !p.hasQuery || p.depth > 0 || !p.mayEnd() {
		return false
	}
	switch t.kind {
	case selects:
		return true
	case with:
		next := p.peek()
		return isOneOf(p.source(next), "RECURSIVE") || next.kind == name && !isOneOf(p.source(next), "ORDINALITY", "ROLLUP", "CUBE", "TIES", "LOCAL")
	case opening:
		return p.breaksBefore(t) > 1 && p.peek().kind == selects
	}
	return isOneOf(p.source(t), "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE", "SET", "USE", "SHOW", "DESCRIBE", "EXPLAIN") &&
		p.breaksBefore(t) > 1
}

func (p *splitter) peek() (next token) {
	ahead := p.scanner
	for ahead.scan(&next); next.kind == comment || next.kind == priorityHint; {
		ahead.scan(&next)
	}
	return next
}

func (p *splitter) source(t token) string { return p.src[t.start:t.end] }

func (p *splitter) breaksBefore(t token) int { return lineBreaks(p.src[p.last.end:t.start]) }

func (p *splitter) errorAt(t token, problem string) error {
	return fmt.Errorf("line %d: %s", p.lines.at(t.start), problem)
}

// A lineCounter turns rising offsets into line numbers.
type lineCounter struct {
	text           string
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	c.breaks += lineBreaks(c.text[c.offset:offset])
	c.offset = offset
	return c.breaks + 1
}

// lineBreaks counts each LF, CRLF or CR.
func lineBreaks(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}
