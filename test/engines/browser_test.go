//go:build engines

package engines

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// patience is how long a test waits for a browser. It is no measure of speed.
const patience = time.Minute

// browser does what a person does, with real mouse and key events, in either engine.
type browser struct {
	t      *testing.T
	engine string
	driver driver
}

// inEachEngine runs a journey in a new Firefox, and then in a new WebKit.
func inEachEngine(t *testing.T, journey func(*testing.T, browser)) {
	engines := []struct {
		name  string
		start func(*testing.T) driver
	}{
		{"firefox", startFirefox},
		{"webkit", startWebKit},
	}
	for _, engine := range engines {
		t.Run(engine.name, func(t *testing.T) {
			b := browser{t: t, engine: engine.name, driver: engine.start(t)}
			defer b.logPageIfFailed()
			journey(t, b)
		})
	}
}

func (b browser) logPageIfFailed() {
	if !b.t.Failed() {
		return
	}
	page, err := b.tryScript(`return location.href + "\n" + document.body.innerText`)
	if err != nil {
		b.t.Logf("read the last page: %v", err)
		return
	}
	b.t.Logf("the last page was %s", page)
}

func (b browser) send(c command, p parameters) json.RawMessage {
	b.t.Helper()
	return Must(b.driver.send(c, p))(b.t)
}

// tryScript runs the body of a function that returns a string or nothing. It may fail between two pages.
func (b browser) tryScript(script string, args ...string) (string, error) {
	// WebDriver demands a list of arguments, even an empty one.
	if args == nil {
		args = []string{}
	}
	value, err := b.driver.send(executeScript, parameters{Script: script, Args: args})
	if err != nil {
		return "", err
	}
	var result string
	if err := json.Unmarshal(value, &result); err != nil {
		return "", fmt.Errorf("decode a script's result: %w", err)
	}
	return result, nil
}

func (b browser) script(script string, args ...string) string {
	b.t.Helper()
	return Must(b.tryScript(script, args...))(b.t)
}

// await waits until a page has loaded on which a JavaScript condition holds.
func (b browser) await(what, condition string, args ...string) {
	b.t.Helper()
	script := `return String(document.readyState === "complete" && ` + condition + `)`
	Within(b.t, patience, what, func() bool {
		holds, err := b.tryScript(script, args...)
		return err == nil && holds == "true"
	})
}

func (b browser) awaitText(text string) {
	b.t.Helper()
	b.await("a page that says "+text, `document.body.innerText.includes(arguments[0])`, text)
}

func (b browser) awaitElement(selector string) {
	b.t.Helper()
	b.await("a page with "+selector, `document.querySelector(arguments[0]) !== null`, selector)
}

func (b browser) open(url string) {
	b.t.Helper()
	b.send(navigate, parameters{URL: url})
}

func (b browser) back() {
	b.t.Helper()
	b.send(goBack, parameters{})
}

// savePicture saves a screenshot if SCREENSHOTS names a folder.
func (b browser) savePicture(name string) {
	b.t.Helper()
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	// The picture comes as base64, which is how JSON holds bytes.
	var picture []byte
	Check(b.t, json.Unmarshal(b.send(takeScreenshot, parameters{}), &picture))
	Check(b.t, os.WriteFile(filepath.Join(folder, name+"-"+b.engine+".png"), picture, 0o600))
}
