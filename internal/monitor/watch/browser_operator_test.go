//go:build integration

package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/internal/testing/browsertest"
)

// A console is a page on a rig, which a test may change or replace while the page is open.
type console struct {
	*browsertest.Tab
	url string

	lock sync.Mutex
	rig  *rig
	// isDown makes the server answer with nothing.
	isDown bool
}

// wideFabric has racks of more hosts than an incident's card lists at first.
const wideFabric = "{leaf_spine: {leaves: 3, spines: 2, hosts_per_leaf: 20}}"

func openConsole(t *testing.T, r *rig) *console {
	t.Parallel()
	c := &console{rig: r}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, asked *http.Request) {
		c.lock.Lock()
		defer c.lock.Unlock()
		if !c.isDown {
			c.rig.Handler("").ServeHTTP(out, asked)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL + "/"
	c.Tab = browsertest.Open(t, c.url)
	AwaitText(c.Tab, "#selection", "What it sends")
	return c
}

func stormyRig(t *testing.T) *rig {
	r := newRig(t, wideFabric, withJobs(3))
	r.step(5)
	r.storm()
	return r
}

func (c *console) change(how func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	how()
}

func (c *console) run(script string) { browsertest.Evaluate[bool](c.Tab, script+"; true") }

func (c *console) search(text string) {
	c.run(`document.querySelector("#find").select()`)
	c.Do(chromedp.SendKeys(chromedp.CSS("#find"), text))
}

func (c *console) slideTo(frame int) {
	c.run(fmt.Sprintf(`{ const slider = document.querySelector("#time"); slider.value = %d; slider.dispatchEvent(new Event("input")) }`, frame))
}

func (c *console) choosePriority(value string) {
	c.run(fmt.Sprintf(`{ const list = document.querySelector("#priority"); list.value = %q; list.dispatchEvent(new Event("change")) }`, value))
}

func TestALinkAReloadAndBackShowTheSame(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	Click(c.Tab, "#open .moments button")
	c.search("leaf1")
	AwaitText(c.Tab, "#port-count", "of 22,") // and not the ports that its first letters match
	Click(c.Tab, "#ports tr:nth-child(2) button")
	port := c.Text("#ports tr:nth-child(2) button")
	c.slideTo(3)
	AwaitText(c.Tab, "#rewound:not([hidden])", "not the present")
	period := c.Text("#clock")
	c.choosePriority("3")
	showsAll := func() {
		AwaitText(c.Tab, "#selected", "History of "+port)
		AwaitText(c.Tab, "#clock", period)
		AwaitText(c.Tab, "#open .chosen", "pause-storm")
		Await(c.Tab, `document.querySelector("#match").value === "leaf1" && document.querySelector("#priority").value === "3"`)
	}
	showsAll()
	link := browsertest.Evaluate[string](c.Tab, "location.href")
	c.Do(chromedp.Reload())
	showsAll()

	c.run("history.back()")
	Await(c.Tab, `document.querySelector("#priority").value === "" && !document.querySelector("#rewound").hidden`)
	c.run("history.back()")
	Await(c.Tab, `document.querySelector("#rewound").hidden`)
	AwaitText(c.Tab, "#selected", "History of "+port)

	c.Do(chromedp.Navigate("data:,"), chromedp.Navigate(link))
	showsAll()
}

func TestTheCulpritComesFirstWithThePausesThatItSends(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	AwaitText(c.Tab, "#ports tr:first-child", "h5:1", "100%")
	AwaitText(c.Tab, "#selected", "History of h5:1")
	AwaitText(c.Tab, "#selection", "pausing its peer100%", "paused by its peer0%", "sent10 thousand frames/s")
}

func TestLookingUpAHostOrAJob(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	Await(c.Tab, `document.querySelectorAll("#map .affected").length === 20`)
	c.search("h1")
	AwaitText(c.Tab, "#found", "Host h1 is affected now", "pause-storm at h5:1")
	AwaitText(c.Tab, "#ports tr:first-child button", "h1:1")
	c.search("h2") // h20 to h29 match too, and are as busy
	Await(c.Tab, `document.querySelector("#ports button").textContent === "h2:1"`)
	c.search("h45")
	AwaitText(c.Tab, "#found", "Host h45 is not affected")
	c.search("100")
	AwaitText(c.Tab, "#found", "Job 100 is affected now", "at its own server h5")
	c.search("102")
	AwaitText(c.Tab, "#found", "Job 102 is not affected", "20 links")
	c.search("h99")
	AwaitText(c.Tab, "#found", "No host or job")

	Click(c.Tab, "#open .hosts .all")
	AwaitText(c.Tab, "#open .hosts", "20 hosts", "h19")
}

func TestThePingmeshFollowsTheTimeAndShowsItsWorstClass(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	const losses = `[...document.querySelectorAll("#loss .value")].map((text) => text.textContent)`
	Await(c.Tab, losses+`.includes("100%")`)
	c.choosePriority("all")
	Await(c.Tab, losses+`.includes("33%")`)
	c.slideTo(4)
	Await(c.Tab, losses+`.length === 9 && `+losses+`.every((text) => text === "0")`)
	Click(c.Tab, "#to-live")
	Await(c.Tab, losses+`.includes("33%")`)

	c.run(`location.hash = "time=2020-01-01T00:00:00Z"`)
	AwaitText(c.Tab, "#rewound:not([hidden])", "2020", "is older than the history")
}

func TestATouchThatScrollsStaysLive(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	c.Do(chromedp.EmulateViewport(400, 700, chromedp.EmulateTouch))
	const x = 150
	heightOfPlot := func() float64 {
		c.run(`document.querySelector("#plots svg").scrollIntoView({block: "center"})`)
		return browsertest.Evaluate[float64](c.Tab, `document.querySelector("#plots svg").getBoundingClientRect().top + 40`)
	}
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		_, err := chromedp.Call(c.Ctx, input.DispatchTouchEvent,
			input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
		must(t, err)
	}
	y := heightOfPlot()
	c.run("window.before = scrollY")
	touch("touchStart", &input.TouchPoint{X: x, Y: y})
	for moved := 20.0; moved <= 120; moved += 20 {
		touch("touchMove", &input.TouchPoint{X: x, Y: y - moved})
	}
	// A finger that is lifted as it moves flings the page, the longer the faster the machine, and a tap only stops that.
	time.Sleep(time.Second / 2)
	touch("touchEnd")
	Await(c.Tab, "scrollY > before")
	hashSoon := func() string {
		return browsertest.Evaluate[string](c.Tab, `new Promise((done) => setTimeout(() => done(location.hash), 500))`)
	}
	if hash := hashSoon(); hash != "" {
		t.Errorf("a scroll went to %s", hash)
	}
	// On a busy machine a tap may last long enough to be a long press.
	for taps := 0; taps < 10 && hashSoon() == ""; taps++ {
		touch("touchStart", &input.TouchPoint{X: x, Y: heightOfPlot()})
		touch("touchEnd")
	}
	Await(c.Tab, `(({top, height}) => top === 0 && height > 0)(document.querySelector("#rewound").getBoundingClientRect())`)
}

func TestARefreshKeepsTheFocus(t *testing.T) {
	r := newRig(t, wideFabric, nil)
	c := openConsole(t, r)
	c.change(r.storm)
	AwaitText(c.Tab, "#selected", "History of h5:1")
	c.run(`document.querySelector("#ports tr:nth-child(2) button").focus(); window.focused = document.activeElement`)
	port := c.Text("#ports tr:nth-child(2) button")
	c.Do(chromedp.KeyEvent(kb.Enter))
	AwaitText(c.Tab, "#selected", "History of "+port)
	Await(c.Tab, `!focused.isConnected && document.activeElement.textContent === focused.textContent`)

	c.run(`document.querySelector("#open .moments button").focus(); window.focused = document.activeElement`)
	c.change(r.endStorm)
	Await(c.Tab, `!focused.isConnected && document.activeElement.textContent === "Show on the map"`)
}

func TestEnterChoosesNoOtherPortWhenTheFocusedOneLeavesTheTable(t *testing.T) {
	r := newRig(t, wideFabric, nil)
	c := openConsole(t, r)
	c.run(`document.querySelector("#ports tr:last-child button").focus(); window.focused = document.activeElement`)
	c.change(r.storm)
	AwaitText(c.Tab, "#ports tr:first-child", "h5:1")
	Await(c.Tab, `[...document.querySelectorAll("#ports button")].every((port) => port.textContent !== focused.textContent)`)
	c.Do(chromedp.KeyEvent(kb.Enter))
	if hash := browsertest.Evaluate[string](c.Tab, "location.hash"); hash != "" {
		t.Errorf("Enter went to %s", hash)
	}
	c.Do(chromedp.KeyEvent(kb.Tab))
	Await(c.Tab, `document.activeElement === document.querySelector("#ports button")`)
}

func TestTheFocusStaysWithItsOwnIncident(t *testing.T) {
	r := stormyRig(t)
	r.endStorm()
	r.step(40)
	r.storm()
	c := openConsole(t, r)
	c.run(`document.querySelector("details:has(#past)").open = true`)
	c.run(`document.querySelector("#past .all").focus(); window.focused = document.activeElement`)
	c.Do(chromedp.KeyEvent(kb.Enter))
	Await(c.Tab, `!focused.isConnected && document.activeElement === document.querySelector("#past .all")`)
}

func TestAStalePageGivesNoVerdict(t *testing.T) {
	r := newRig(t, smallFabric, nil)
	c := openConsole(t, r)
	AwaitText(c.Tab, "#headline", "No trouble in sight")
	c.change(func() { c.isDown = true })
	AwaitText(c.Tab, "#headline", "No verdict")
	AwaitText(c.Tab, "title", "No verdict")
	c.change(func() {
		c.isDown = false
		stopped := *r.view.Load()
		stopped.finished = time.Now().Add(-time.Hour)
		r.view.Store(&stopped)
		r.isRunning.Store(true)
	})
	AwaitText(c.Tab, "#headline", "nothing has been diagnosed for 60 min")
}

func TestARestartWithAnotherFabricDrawsItsMap(t *testing.T) {
	c := openConsole(t, stormyRig(t))
	Click(c.Tab, "#open .moments a")
	AwaitText(c.Tab, "#open .chosen", "pause-storm")
	other := newRig(t, smallFabric, nil)
	other.step(30) // more rounds than the first has had
	other.storm()
	c.change(func() { c.rig = other })
	Await(c.Tab, `document.querySelectorAll("#map .cell").length === 16 + 10`)
	AwaitText(c.Tab, "#missing:not([hidden])", "before sluice watch was started again")
	if c.Count(".chosen") > 0 {
		t.Error("another incident with the same number is taken for that of the link")
	}
}

func TestPastStormsStandApartAndTimesHaveTheirZone(t *testing.T) {
	r := stormyRig(t)
	r.endStorm()
	r.step(40)
	r.storm()
	c := openConsole(t, r)
	AwaitText(c.Tab, "#open", "It goes on")
	AwaitText(c.Tab, "details:has(#past):not([hidden])", "1 earlier error or warning", "pause-storm", "It is over")
	_, err := chromedp.Call(c.Ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	must(t, err)
	c.Do(chromedp.Reload())
	AwaitText(c.Tab, "#open .when", "13:31:", " UTC+5:30")
	AwaitText(c.Tab, "#plots", "time (UTC+5:30)")
}
