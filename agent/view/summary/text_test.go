package summary

import (
	"strings"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

func TestAllOfThePushdownTimeIsAHundredPerCent(t *testing.T) {
	for millis := 87_000; millis < 87_100; millis++ {
		all := Group{Cause: state.Cause{Reason: reason.Accelerated}, Shapes: 20, Time: Seconds(millis) / 1000}
		if text := (Run{Projects: []Project{{Groups: []Group{all}}}}).Text(); !strings.Contains(text, "with 100% of") {
			t.Fatalf("for %v seconds: %s", all.Time, text)
		}
	}
}
