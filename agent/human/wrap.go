package human

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	// lastColumn matches a line up to where its last column starts.
	lastColumn = regexp.MustCompile(`^.*  `)
	// word has its leading blanks, and keeps a `command with arguments` whole.
	word = regexp.MustCompile(" *(?:`[^`]{1,40}`|[^ ])+")
)

// Wrap breaks lines between words, so that they fit width. What is left of a line goes on under its last column
// if there is room, else a little indented. A width of 0 changes nothing.
func Wrap(text string, width int) string {
	const leastRoom, indent = 30, 4
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if width <= 0 || utf8.RuneCountInString(line) <= width {
			continue
		}
		hang := utf8.RuneCountInString(lastColumn.FindString(line))
		if width-hang < leastRoom {
			hang = indent
		}
		var wrapped strings.Builder
		column := 0
		for _, w := range word.FindAllString(line, -1) {
			if column > hang && column+utf8.RuneCountInString(w) > width {
				wrapped.WriteByte('\n')
				w, column = strings.Repeat(" ", hang)+strings.TrimLeft(w, " "), 0
			}
			wrapped.WriteString(w)
			column += utf8.RuneCountInString(w)
		}
		lines[i] = wrapped.String()
	}
	return strings.Join(lines, "\n")
}
