package rows

import (
	"slices"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestAComputedColumnThatAStarBringsIsADifference(t *testing.T) {
	one := new("1")
	index := kylinapi.Answer{Hits: []kylinapi.Hit{{}}, Columns: []kylinapi.ResultColumn{{Name: "A"}, {Name: "CC_AUTO__1"}}, Values: [][]*string{{one, one}}}
	pushdown := kylinapi.Answer{Pushdown: true, Columns: index.Columns[:1], Values: [][]*string{{one}}}
	for _, rows := range []int{1, Max} {
		index.Values, pushdown.Values = slices.Repeat(index.Values[:1], rows), slices.Repeat(pushdown.Values[:1], rows)
		if got := Compare("SELECT * FROM T", index, pushdown); got.Outcome != Different {
			t.Errorf("%d rows: got %+v", rows, got)
		}
	}
}
