//go:build lab

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/drover/internal/server/servertest"
)

// closeBrowser is set once there is one.
var closeBrowser = func() {}

// browser is shared, since starting it costs more than most tests do.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w: install Chromium, and put it on PATH", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.IgnoreCertErrors, // a test's server is its own authority
	)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); release() }
	return ctx, chromedp.Do(ctx)
})

// tab has cookies of its own. Its test fails if the page logs an error, breaks the content policy or asks another origin.
type tab struct {
	*testing.T
	ctx    context.Context
	origin string

	mu     sync.Mutex
	faults []string
}

func newTab(t *testing.T, origin string) *tab {
	t.Helper()
	b := &tab{T: t, origin: origin}
	ctx, cancel := chromedp.NewContext(servertest.Must(browser())(t), chromedp.WithNewBrowserContext(), chromedp.WithListener(b.observe))
	b.ctx = ctx
	t.Cleanup(func() {
		cancel()
		for _, fault := range b.takeFaults() {
			t.Error(fault)
		}
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	// Several tabs are at work at once, and each must behave as the one in front.
	servertest.Must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))(t)
	return b
}

func (b *tab) observe(event any) {
	var fault string
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		fault = "the page threw: " + asJSON(e.ExceptionDetails)
	case *runtime.EventConsoleAPICalled:
		fault = "the page called console." + string(e.Type)
	case *page.EventJavascriptDialogOpening:
		fault = "the page opened a dialog: " + e.Message
	case *log.EventEntryAdded:
		// Chromium logs each of the API's refusals, which the page deals with.
		isRefusal := e.Entry.Source == "network" && strings.HasPrefix(e.Entry.URL, b.origin+"/v1/")
		if !isRefusal && (e.Entry.Level == "error" || e.Entry.Level == "warning") {
			fault = "the browser logged: " + e.Entry.Text + " " + e.Entry.URL
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.origin+"/") {
			fault = "the page asked for " + e.Request.URL
		}
	}
	if fault != "" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.faults = append(b.faults, fault)
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

func asJSON(v any) string {
	text, _ := json.Marshal(v) // all that these tests have encodes
	return string(text)
}

// script puts its arguments, as JSON, in the places of %s.
func script(format string, args ...any) string {
	for i, arg := range args {
		args[i] = asJSON(arg)
	}
	return fmt.Sprintf(format, args...)
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	return servertest.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)))(b)
}

// await returns once an expression is true in the page.
func (b *tab) await(expression string) {
	b.Helper()
	for deadline := time.Now().Add(servertest.Timeout); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		} else if time.Now().After(deadline) {
			b.Fatalf("gave up waiting for %s (%v). The page says:\n%.3000s", expression, err, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// finding is an expression for the first visible element that a selector matches, and that has all the texts.
func finding(selector string, texts ...string) string {
	return script(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && %s.every((text) => e.textContent.includes(text)))`,
		selector, append([]string{}, texts...))
}

func (b *tab) see(selector string, texts ...string) {
	b.Helper()
	b.await(finding(selector, texts...))
}

func (b *tab) seeNo(selector string, texts ...string) {
	b.Helper()
	b.await("!" + finding(selector, texts...))
}

// seeAll waits until the elements that a selector matches have these texts, in order, and with | between them.
func (b *tab) seeAll(selector, texts string) {
	b.Helper()
	b.await(script(`[...document.querySelectorAll(%s)].map((e) => e.textContent).join('|') === %s`, selector, texts))
}

func (b *tab) seeFocusOn(selector, text string) {
	b.Helper()
	b.await(script(`document.activeElement.matches(%s) && document.activeElement.textContent.includes(%s)`, selector, text))
}

func (b *tab) centreOf(selector string, texts ...string) (x, y float64) {
	b.Helper()
	b.see(selector, texts...)
	at := evaluate[[2]float64](b, `((e) => {
		e.scrollIntoView({block: 'nearest'});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+finding(selector, texts...)+`)`)
	return at[0], at[1]
}

func (b *tab) click(selector string, texts ...string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.centreOf(selector, texts...)))
}

func (b *tab) pointAt(selector string, texts ...string) {
	b.Helper()
	x, y := b.centreOf(selector, texts...)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
}

// press sends each character with its key, as a keyboard does. chromedp.KeyEvent would type one that the page has taken as a shortcut.
func (b *tab) press(keys string) {
	b.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		servertest.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *down))(b)
		servertest.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *up))(b)
	}
}

// enter replaces a field's text, as pasting does.
func (b *tab) enter(selector, text string) {
	b.Helper()
	b.see(selector)
	b.await(script(`((field) => (field.focus(), field.select(), document.execCommand('insertText', false, %s)))(document.querySelector(%s))`, text, selector))
}

// load fetches the console anew, at an address such as "#/jobs".
func (b *tab) load(hash string) {
	b.Helper()
	b.do(chromedp.Navigate(b.origin + "/console/" + hash))
}

// visit goes to another page within the console, and returns once the old one is gone.
func (b *tab) visit(hash string) {
	b.Helper()
	evaluate[bool](b, script(`new Promise((resolve) => {
		addEventListener('hashchange', () => resolve(true), {once: true});
		history.replaceState(null, '', '#/leaving');
		location.hash = %s;
	})`, hash))
}
