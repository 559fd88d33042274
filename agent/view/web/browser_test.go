package web

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func TestFromASearchToAModelInBrowser(t *testing.T) {
	if os.Getenv("BROWSER_TESTS") == "" {
		t.Skip("set BROWSER_TESTS=1 to open the pages in Chromium")
	}
	const sql = "select region from dw.orders where customer = 'Jane'"
	const searchBox = chromedp.CSS("[name=about]")
	id, err := new(sqlshape.Shaper).Shape(sql)
	must(t, err)
	settings, model := settingsFor(t), state.Ref{ID: "1", Name: "A&B 1"}
	l, err := ledger.Open(settings.State.Dir)
	must(t, err)
	defer l.Close()
	must(t, l.Project("sales").Save(
		ledger.Models.Put(model.ID, &state.ModelRecord{Ref: model, Own: true, Online: true, Segments: []state.SegmentRecord{{Built: true}}}),
		ledger.Absorb(workload.Harvest{Shapes: map[sqlshape.ID]*workload.Seen{id: {Demand: workload.Demand{Runs: 2, Time: time.Minute}, Sample: sql}}}, 1, time.Time{}),
		ledger.SetVerdict(id, workload.Verdict{Reason: reason.Accelerated, ModelID: model.ID, Model: model.Name}, 1)))
	home := "http://" + serve(t, fixed(settings)).http.Addr + "/"

	ctx, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	ctx, stop = context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	// follow clicks, waits for something that only the next page has, and checks that page.
	follow := func(click, await chromedp.CSS, want string) {
		t.Helper()
		must(t, chromedp.Do(ctx, chromedp.Click(click), chromedp.WaitVisible(await)))
		page, err := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + document.documentElement.outerHTML`))
		must(t, err)
		if !strings.Contains(page, want) || strings.Contains(page, "Jane") {
			t.Fatalf("want %q and no literal in:\n%s", want, page)
		}
	}
	for _, width := range []int64{360, 1400} {
		must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate(home), chromedp.SendKeys(searchBox, "customer = 'Jane'")))
		follow(".site button", ".filter", "customer = ?")
		follow("td.lead a", "section > .sql", "Shape "+id.String())
		follow(".more a", "#segments", "<h1>A&amp;B 1 ")
		must(t, chromedp.Do(ctx, chromedp.SendKeys(searchBox, sql)))
		follow(".site button", "section > .sql", "Shape "+id.String())
	}
}
