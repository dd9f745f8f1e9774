//go:build integration

package watch

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/monitor/collect"
	"github.com/sluice/sluice/internal/monitor/diagnose"
	"github.com/sluice/sluice/internal/testing/browsertest"
)

// comesTrue asks again after an error, since the page may be in the middle of loading itself anew.
func comesTrue(b *browsertest.Tab, expression string) bool {
	b.Helper()
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(50 * time.Millisecond) {
		isTrue, err := chromedp.Run(b.Ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err == nil && isTrue {
			return true
		}
	}
	return false
}

// Await waits until an expression is true on the page. It is exported for the demo's test, which must be outside.
func Await(b *browsertest.Tab, expression string) {
	b.Helper()
	if !comesTrue(b, expression) {
		b.Fatal("never true:", expression)
	}
}

// AwaitText waits until an element has each part.
func AwaitText(b *browsertest.Tab, selector string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !comesTrue(b, fmt.Sprintf("document.querySelector(%q).textContent.includes(%q)", selector, part)) {
			b.Fatalf("no %q in %s: %s", part, selector, b.Text(selector))
		}
	}
}

// Click waits until an element is there and uncovered. It finds and clicks it in one step of the page, since between
// two steps a refresh may move or replace it.
func Click(b *browsertest.Tab, selector string) {
	b.Helper()
	Await(b, fmt.Sprintf(`((element) => {
		element.scrollIntoView({block: "center", behavior: "instant"});
		const {left, top, width, height} = element.getClientRects()[0];
		const click = {clientX: left + width / 2, clientY: top + height / 2, bubbles: true, cancelable: true};
		if (!element.contains(document.elementFromPoint(click.clientX, click.clientY))) return false;
		element.dispatchEvent(new MouseEvent("click", click));
		return true;
	})(document.querySelector(%q))`, selector))
}

// leave stops the page's requests, and fails the test for a complaint that lacks the excuse.
func leave(b *browsertest.Tab, excuse string) {
	b.Helper()
	b.Do(chromedp.Navigate("data:,"))
	for _, complaint := range b.TakeComplaints() {
		if !strings.Contains(complaint, excuse) {
			b.Error(complaint)
		}
	}
}

func TestNamesStayTextInABrowser(t *testing.T) {
	t.Parallel()
	const markup = `<img/src=x>'"&amp`
	topology := fmt.Sprintf("{graph: {switches: [%q], hosts: [h0, h1, h2, h3, h4, %q], links: [", "s"+markup, markup)
	for _, host := range []string{"h0", "h1", "h2", "h3", "h4", markup} {
		topology += fmt.Sprintf("{a: %q, b: %q},", host, "s"+markup)
	}
	r := newRig(t, topology+"]}}", nil)
	r.noteChange(diagnose.Change{At: r.now, Device: markup, What: markup})
	r.storm()
	r.pollers[0].record(collect.Result{}, fmt.Errorf("refused by %s", markup), 0, r.pollers[0].newsAt)
	r.round()
	server := httptest.NewServer(r.Handler(""))
	t.Cleanup(server.Close)

	b := browsertest.Open(t, server.URL+"/")
	for _, selector := range []string{"title", "#headline", "#open h3", "#open .changed", "#open button.port", "#gaps", "#sources", "#map .pins", "#ports", "#selected", "#changes"} {
		AwaitText(b, selector, markup)
	}
	AwaitText(b, "#loss", markup[len(markup)-10:])
	AwaitText(b, "#selection", "What it sends") // so the name has come through a query, too
	if b.Count("img") > 0 || b.Count("#simulated:not([hidden])") > 0 {
		t.Error("a name became an element, or a real fabric is called simulated")
	}
}

func TestTheTokenAndALostServerInABrowser(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdef"
	r := newRig(t, smallFabric, func(o *Options) { o.Cabling = nil })
	var handler atomic.Pointer[http.Handler]
	handler.Store(new(r.Handler(token)))
	server := httptest.NewServer(
		http.HandlerFunc(
			func(out http.ResponseWriter, asked *http.Request) { (*handler.Load()).ServeHTTP(out, asked) }),
	)
	t.Cleanup(server.Close)

	b := browsertest.Open(t, strings.Replace(server.URL, "//", "//anyone:"+token+"@", 1)+"/")
	AwaitText(b, "#headline", "No trouble in sight")
	AwaitText(b, "#map-note", "give --fabric")
	Await(b, `getComputedStyle(document.querySelector("#fabric > .card")).borderTopWidth === "0px"`)
	if strings.Contains(b.Text("html"), token) {
		t.Error("the page has the token")
	}
	handler.Store(new(http.Handler(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))))
	AwaitText(b, "#offline:not([hidden])", "No answer from sluice watch")
	r.storm()
	handler.Store(new(r.Handler(token)))
	AwaitText(b, "body:not(.offline) #headline", "Pause storm at h5")
	leave(b, "request: "+server.URL+"/") // which lack the password of the address
}
