// Package browsertest drives a page in Chromium, for tests.
package browsertest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/testing/needs"
)

// Find skips the test without one, or under CI fails it.
func Find(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	needs.Met(t, errors.New("no chromium, chromium-browser or google-chrome on the PATH"))
	return ""
}

// Tab is a page in a browser of its own. The test fails if it is left with a complaint.
type Tab struct {
	*testing.T
	Ctx context.Context

	mu         sync.Mutex
	complaints []string // console messages, exceptions and requests
}

// Open allows requests only for the address, or if that ends in a slash for what is below it.
func Open(t *testing.T, address string) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(Find(t)),
		chromedp.WindowSize(1280, 900), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stopClock := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &Tab{T: t, Ctx: ctx}
	t.Cleanup(func() {
		defer stopClock()
		defer stopBrowser()
		defer closeTab()
		for _, complaint := range b.TakeComplaints() {
			t.Error(complaint)
		}
	})
	if err := chromedp.Listen(ctx, func(event any) { b.hear(event, address) }); err != nil {
		t.Fatal(err)
	}
	b.Do(chromedp.Navigate(address))
	return b
}

func (b *Tab) hear(event any, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		isBelow := strings.HasSuffix(address, "/") && strings.HasPrefix(e.Request.URL, address)
		if e.Request.URL != address && !isBelow && !strings.HasPrefix(e.Request.URL, "data:") {
			b.complaints = append(b.complaints, "request: "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, "log: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console."+string(e.Type))
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, "exception: "+e.ExceptionDetails.Exception.Description)
	}
}

// TakeComplaints returns those so far, which then do not fail the test.
func (b *Tab) TakeComplaints() []string {
	// What the page has caused arrives ahead of this answer.
	_, _ = chromedp.Run(b.Ctx,
		chromedp.Evaluate[chromedp.Void](`new Promise((done) => setTimeout(done, 50))`, chromedp.EvalAwaitPromise))
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.complaints
	b.complaints = nil
	return taken
}

// Do takes some steps.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.Ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// Click waits for the element.
func (b *Tab) Click(selector string) {
	b.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// downloadGap keeps a test below Chromium's limit of ten downloads a second, past which it drops them in silence
// (kBurstDownloadLimit in Blink's local_frame.cc).
const downloadGap = time.Second / 8

// Download presses a button, and returns the file of that name that the browser then saves.
func (b *Tab) Download(selector, name string) []byte {
	b.Helper()
	dir := b.TempDir()
	_, err := chromedp.CallBrowser(b.Ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	if err != nil {
		b.Fatal(err)
	}
	time.Sleep(downloadGap)
	b.Click(selector)
	// The browser may claim the name with an empty file, and then renames the whole one onto it.
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil && len(content) > 0 {
			return content
		}
	}
	b.Fatalf("%s saved no %s", selector, name)
	return nil
}

// Evaluate waits for a promise.
func Evaluate[T bool | int | float64 | string | []string](b *Tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.Ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Text is that of the first element that fits.
func (b *Tab) Text(selector string) string {
	b.Helper()
	return Evaluate[string](b, `document.querySelector("`+selector+`").textContent`)
}

// Count is the number of elements that fit.
func (b *Tab) Count(selector string) int {
	b.Helper()
	return Evaluate[int](b, `document.querySelectorAll("`+selector+`").length`)
}
