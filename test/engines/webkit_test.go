//go:build engines

package engines

import (
	"encoding/json"
	"net/http"
	"regexp"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

// startWebKit runs WebKitGTK's MiniBrowser. It has no updates, telemetry or other background networking to turn off.
func startWebKit(t *testing.T) driver {
	t.Helper()
	address := FreeAddress(t)
	variables := []string{
		"HOME=" + Folder(t),
		"DISPLAY=" + startScreen(t),
		// The browser needs nothing from a desktop, and must not start a message bus that outlives it.
		"DBUS_SESSION_BUS_ADDRESS=disabled:",
		"NO_AT_BRIDGE=1",
		// The virtual screen has no graphics card.
		"WEBKIT_DISABLE_COMPOSITING_MODE=1",
	}
	Spawn(t, "WebKitWebDriver", variables, "--host=127.0.0.1", "--port="+port(t, address))
	url := "http://" + address
	Eventually(t, "WebKit's driver", func() bool {
		_, err := callWebDriver(http.MethodGet, url+"/status", "")
		return err == nil
	})

	request := `{"capabilities": {"alwaysMatch": ` + capabilities + `}}`
	answer := Must(callWebDriver(http.MethodPost, url+"/session", request))(t)
	var started session
	Check(t, json.Unmarshal(answer, &started))
	t.Log("WebKitGTK", started.Capabilities.BrowserVersion)

	sessionURL := url + "/session/" + started.ID
	t.Cleanup(func() {
		if _, err := callWebDriver(http.MethodDelete, sessionURL, ""); err != nil {
			t.Errorf("close WebKit: %v", err)
		}
	})
	return webDriver{sessionURL: sessionURL}
}

// startScreen runs a virtual screen, since WebKit has no headless mode, and returns the value for DISPLAY.
func startScreen(t *testing.T) string {
	t.Helper()
	// With -displayfd 1, Xvfb picks a free display and prints its number when it is ready.
	process := Spawn(t, "Xvfb", nil, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x1024x24")
	// SIGTERM lets it remove its socket.
	t.Cleanup(func() { process.Stop(syscall.SIGTERM) })

	numberLine := regexp.MustCompile(`(?m)^\d+$`)
	var number string
	Eventually(t, "the virtual screen", func() bool {
		number = numberLine.FindString(process.Output())
		return number != ""
	})
	return ":" + number
}
