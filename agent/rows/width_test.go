package rows

import (
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestAComputedColumnThatAStarBringsIsADifference(t *testing.T) {
	one := new("1")
	index := kylinapi.Answer{Hits: []kylinapi.Hit{{}}, Columns: []kylinapi.ResultColumn{{Name: "A"}, {Name: "CC_AUTO__1"}}, Values: [][]*string{{one, one}}}
	pushdown := kylinapi.Answer{Pushdown: true, Columns: index.Columns[:1], Values: [][]*string{{one}}}
	if got := Compare("SELECT * FROM T", index, pushdown); got.Outcome != Different {
		t.Errorf("got %+v", got)
	}
}
