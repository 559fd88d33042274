package report

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// tab is a page that is open in Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	if os.Getenv("BROWSER_TESTS") == "" {
		t.Skip("set BROWSER_TESTS=1 to open the page in Chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// openPage fails the test if the page asks for anything, or if the browser objects to it, as it does to what the policy forbids.
func openPage(t *testing.T, browser context.Context, f *fixture, html string) tab {
	file := filepath.Join(t.TempDir(), "report.html")
	f.must(os.WriteFile(file, []byte(html), 0o600))
	ctx, closeTab := chromedp.NewContext(browser)
	var mu sync.Mutex
	var seen []string
	f.must(chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			seen = append(seen, e.Request.URL)
		case *log.EventEntryAdded:
			seen = append(seen, e.Entry.Text)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(seen, []string{"file://" + file}) {
			t.Errorf("want only the request for the page, got %q", seen)
		}
	})
	f.must(chromedp.Do(ctx, chromedp.Navigate("file://"+file)))
	return tab{t, ctx}
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func evaluate[T any](p tab, script string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		p.Fatal(err)
	}
	return value
}

const (
	unfoldAll = `[...document.querySelectorAll("details")].map(e => e.open = true).length`
	// misplaced lists what sticks out of the window or of its card, and dates that run into each other.
	misplaced = `[
		...document.documentElement.scrollWidth > innerWidth ? ["the page"] : [],
		...[...document.querySelectorAll("section :is(table, p, text, .bar span, input, select, button)")].filter(e => {
			const box = e.getBoundingClientRect(), card = e.closest("section").getBoundingClientRect()
			return box.width && (box.left < card.left || box.right > card.right)
		}).map(e => e.outerHTML.slice(0, 80)),
		...[...document.querySelectorAll(".dates, .timeline")].flatMap(axis => [...axis.querySelectorAll("text:not(.today)")].map(e => e.getBoundingClientRect())
			.filter(box => box.width).filter((box, i, all) => i && box.left < all[i - 1].right).map(() => "a date")),
	]`
	// faintest is the lowest contrast between any text and its background, as WCAG reckons it.
	faintest = `(() => {
		const light = color => color.match(/[\d.]+/g).slice(0, 3).map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
			.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05)
		const behind = e => (color => color == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : color)(getComputedStyle(e).backgroundColor)
		return Math.min(...[...document.querySelectorAll("body *")].map(e => light(getComputedStyle(e).color) / light(behind(e))).map(r => Math.max(r, 1 / r)))
	})()`
)

// pages has the saved report and the daemon's pages, by name.
func (f *fixture) pages() map[string]string {
	writers := map[string]func(io.Writer) error{"saved": f.load().WriteHTML, "overview": f.load().WritePage, "queries": f.search(Filter{Limit: 50}).WritePage}
	for _, s := range f.search(Filter{Limit: 1}).Projects[0].Shapes {
		writers["shape"], writers["model"], writers["table"] = f.explain(s.ID.String()).WritePage, f.explain(s.Model).WritePage, f.explain("orders").WritePage
	}
	pages := map[string]string{}
	for name, write := range writers {
		var page strings.Builder
		f.must(write(&page))
		pages[name] = page.String()
	}
	return pages
}

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, scene := range map[string]func(*fixture){
		"empty":   func(*fixture) {},
		"typical": func(f *fixture) { f.grow(30, 4, 16); f.partitioned("AUTOPILOT_FACT_0_1") },
		"large":   func(f *fixture) { f.grow(10_000, 20, 100) },
		"long":    func(f *fixture) { f.spoil(strings.Repeat("LONG_NAME_", 13)) },
	} {
		t.Run("fits when "+name, func(t *testing.T) {
			f := newFixture(t)
			scene(f)
			for page, html := range f.pages() {
				p := openPage(t, browser, f, html)
				evaluate[int](p, unfoldAll)
				for _, width := range []int64{320, 600, 850, 1400} {
					p.do(chromedp.EmulateViewport(width, 800))
					if out := evaluate[[]string](p, misplaced); len(out) > 0 {
						t.Errorf("%s at %d pixels, out of place: %q", page, width, out)
					}
				}
			}
		})
	}

	t.Run("hostile names stay text", func(t *testing.T) {
		f := newFixture(t)
		f.spoil(hostile)
		for page, html := range f.pages() {
			p := openPage(t, browser, f, html)
			if n := evaluate[int](p, `document.querySelectorAll("script, img").length`); n > 0 {
				t.Errorf("%s: the names became %d elements", page, n)
			}
			if got := evaluate[string](p, `document.querySelector("article :is(h1 span, h2)").textContent`); !strings.HasSuffix(got, hostile) {
				t.Errorf("%s: the project is shown as %q", page, got)
			}
		}
	})

	t.Run("long tables unfold without a script", func(t *testing.T) {
		f := newFixture(t)
		f.grow(100, 1, 1)
		p := openPage(t, browser, f, f.html())
		const rows = `[...document.querySelectorAll("td.bars .pushdown")].filter(e => e.closest("tr").querySelector(".sql")).filter(e => e.checkVisibility()).length`
		folded := evaluate[int](p, rows)
		p.do(chromedp.Click("section:has(.sql) .rest > summary"))
		if unfolded := evaluate[int](p, rows); folded != shownRows || unfolded != topShapes {
			t.Errorf("%d rows, then %d", folded, unfolded)
		}
	})

	t.Run("a long query unfolds whole, and stays open under the mouse", func(t *testing.T) {
		f := newFixture(t)
		f.save(demand(1, "select "+strings.Repeat("sum(amount), ", 200)+"region from dw.orders", 3))
		p := openPage(t, browser, f, f.html())
		p.do(chromedp.Click(".long summary"), chromedp.Click(".long .sql"))
		if text := evaluate[string](p, `document.querySelector(".long[open]").innerText`); !strings.HasSuffix(text, "from dw.orders") {
			t.Errorf("it shows %q", text)
		}
	})

	t.Run("prints tables with their headers", func(t *testing.T) {
		f := newFixture(t)
		f.grow(30, 4, 16)
		p := openPage(t, browser, f, f.html())
		const widthOfA4 = 703 // pixels, within the margins
		p.do(chromedp.EmulateViewport(widthOfA4, 1000))
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		f.must(err)
		headers := evaluate[int](p, `[...document.querySelectorAll("section > table > thead")].filter(e => e.checkVisibility()).length`)
		if out := evaluate[[]string](p, misplaced); headers < 5 || len(out) > 0 {
			t.Errorf("%d tables have headers; out of place: %q", headers, out)
		}
	})

	t.Run("legible in light and dark", func(t *testing.T) {
		f := newFixture(t)
		f.spoil("NAME")
		f.grow(30, 4, 16)
		p := openPage(t, browser, f, f.html())
		backgrounds := map[string]bool{}
		for _, scheme := range []string{"light", "dark"} {
			_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			f.must(err)
			backgrounds[evaluate[string](p, `getComputedStyle(document.body).backgroundColor`)] = true
			if contrast := evaluate[float64](p, faintest); contrast < 4.5 {
				t.Errorf("%s: some text has a contrast of %.1f", scheme, contrast)
			}
		}
		if len(backgrounds) != 2 {
			t.Errorf("both schemes have the background %v", backgrounds)
		}
	})
}
