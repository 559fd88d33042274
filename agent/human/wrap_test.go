package human

import "testing"

func TestWrap(t *testing.T) {
	const left = "  left  1 shape, 50s: too few runs; see `why 7db682e0067e9e59`\n"
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{left, 0, left},
		{left, 62, left},
		{left, 50, "  left  1 shape, 50s: too few runs; see\n        `why 7db682e0067e9e59`\n"},
		{"MODEL  10001  größe, höhe, länge", 26, "MODEL  10001  größe, höhe,\n    länge"},
		{"Plain prose goes on at the margin, like this.", 36, "Plain prose goes on at the margin,\nlike this."},
		{"  /a/path/that/has/no/blank/in/it", 10, "  /a/path/that/has/no/blank/in/it"},
	} {
		if got := Wrap(c.text, c.width); got != c.want {
			t.Errorf("at %d:\n%s\nwant:\n%s", c.width, got, c.want)
		}
	}
}

func TestCountHasKylinsPlural(t *testing.T) {
	for n, want := range map[int]string{0: "0 aggregate indexes", 1: "1 aggregate index", 1200: "1,200 aggregate indexes"} {
		if got := Count(n, "aggregate index"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := Count(2, "index"); got != "2 indexes" {
		t.Errorf("got %q", got)
	}
}
