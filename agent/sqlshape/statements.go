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

// Statements splits the text of a file at its semicolons. Pieces that hold only comments are left out.
func Statements(text string) ([]Statement, error) {
	var statements []Statement
	s, lines := scanner{src: text}, lineCounter{text: text}
	start, end, hasSQL := -1, 0, false
	for t := (token{}); t.kind != eof; {
		if s.scan(&t); s.unclosed != "" {
			return nil, fmt.Errorf("line %d: a %s starts here and is never closed", lines.at(t.start), s.unclosed)
		}
		switch t.kind {
		case comment:
		case semicolon, eof:
			if hasSQL {
				statements = append(statements, Statement{SQL: text[start:end], Line: lines.at(start)})
			}
			start, hasSQL = -1, false
		default:
			if start < 0 {
				start = t.start
			}
			end, hasSQL = t.end, hasSQL || t.kind != priorityHint
		}
	}
	return statements, nil
}

// A lineCounter turns rising offsets into line numbers. Lines end in LF, CRLF or CR.
type lineCounter struct {
	text           string
	offset, breaks int
}

func (c *lineCounter) at(offset int) int {
	passed := c.text[c.offset:offset]
	c.breaks += strings.Count(passed, "\n") + strings.Count(passed, "\r") - strings.Count(passed, "\r\n")
	c.offset = offset
	return c.breaks + 1
}
