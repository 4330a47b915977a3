// Package browser runs the product in headless Chromium, over a slow network.
package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

// startChromium starts a Chromium that can reach nothing but 127.0.0.1.
func startChromium(t *testing.T, more ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	ours := []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-component-update", true),
		// This replaces chromedp's list, which is the first two names. The others are the address bar's
		// popups, which no test sees, and which take over half of the processor time of Chromium's start.
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("lang", "en"),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], ours, more)
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(release)
	ctx, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	Check(t, chromedp.Do(ctx))
	return ctx
}

// device is a browser with cookies of its own, which its tabs share.
type device struct {
	t   *testing.T
	ctx context.Context
	// name is its User-Agent, by which the app tells devices apart.
	name   string
	script bool
	tabs   []tab
}

// newDevice is far cheaper than another Chromium.
func newDevice(chromium context.Context, t *testing.T, name string, script bool) *device {
	t.Helper()
	ctx, discard := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	t.Cleanup(discard)
	return &device{t: t, ctx: ctx, name: name, script: script}
}

func (d *device) newTab() tab {
	d.t.Helper()
	// A device's context is also its first tab.
	ctx := d.ctx
	if len(d.tabs) > 0 {
		var closeTab context.CancelFunc
		ctx, closeTab = chromedp.NewContext(d.ctx)
		d.t.Cleanup(closeTab)
	}
	Check(d.t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	Must(chromedp.Call(ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: d.name}))(d.t)
	Must(chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !d.script}))(d.t)

	b := tab{t: d.t, ctx: ctx, device: d, traffic: watchTraffic(ctx, d.t)}
	d.tabs = append(d.tabs, b)
	return b
}

// posts returns the URL of every POST that the device has sent.
func (d *device) posts() []string {
	var urls []string
	for _, b := range d.tabs {
		urls = append(urls, b.traffic.posts()...)
	}
	return urls
}

// newTab returns a tab in a Chromium of its own, with script and with no cookies yet.
func newTab(t *testing.T) tab {
	t.Helper()
	return newTabWith(t, true)
}

func newTabWith(t *testing.T, script bool, options ...chromedp.ExecAllocatorOption) tab {
	t.Helper()
	laptop := &device{t: t, ctx: startChromium(t, options...), name: "laptop", script: script}
	return laptop.newTab()
}

// newTabWithoutCookies returns a tab in a Chromium whose settings block all cookies.
func newTabWithoutCookies(t *testing.T, options ...chromedp.ExecAllocatorOption) tab {
	t.Helper()
	const blockCookies = `{"profile": {"default_content_setting_values": {"cookies": 2}}}`
	dir := Folder(t)
	profile := filepath.Join(dir, "Default")
	Check(t, os.Mkdir(profile, 0o700))
	Check(t, os.WriteFile(filepath.Join(profile, "Preferences"), []byte(blockCookies), 0o600))
	return newTabWith(t, true, append(options, chromedp.UserDataDir(dir))...)
}

// onAnotherDevice returns a tab that shares no cookies with this one.
func (b tab) onAnotherDevice(name string) tab {
	b.t.Helper()
	return newDevice(b.ctx, b.t, name, b.device.script).newTab()
}

// withAndWithoutScript runs a test twice, each time with a new tab.
func withAndWithoutScript(t *testing.T, test func(*testing.T, tab)) {
	t.Helper()
	t.Run("with script", func(t *testing.T) {
		t.Parallel()
		test(t, newTabWith(t, true))
	})
	t.Run("without script", func(t *testing.T) {
		t.Parallel()
		test(t, newTabWith(t, false))
	})
}
