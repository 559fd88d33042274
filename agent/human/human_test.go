package human

import (
	"testing"
	"time"
)

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(450 * time.Millisecond), "450ms"},
		{Duration(-90 * time.Second), "-90s"},
		{Duration(6*time.Hour + 70*time.Second), "6h01m"},
		{Duration(51 * time.Hour), "2d03h"},
		{Count(1, "pushdown query"), "1 pushdown query"},
		{Count(1084, "pushdown query"), "1,084 pushdown queries"},
		{Count(2, "new index"), "2 new indexes"},
		{Line("a\x1b[2J\r\nb\u202e订单"), "a [2J  b 订单"},
		{Table([][]string{{"a\tb", "c"}, {"d", "e"}}), "a b  c\nd    e\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
