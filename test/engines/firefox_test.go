//go:build engines

package engines

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

//go:embed testdata/firefox.js
var firefoxPreferences string

// startFirefox runs a headless Firefox with a new profile.
func startFirefox(t *testing.T) driver {
	t.Helper()
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		program = "firefox"
	}
	address := FreeAddress(t)
	profile := newFirefoxProfile(t, address)
	variables := []string{
		"HOME=" + profile,
		"MOZ_CRASHREPORTER_DISABLE=1",
		// Without this, Firefox ignores the preference services.settings.server.
		"MOZ_REMOTE_SETTINGS_DEVTOOLS=1",
	}
	process := Spawn(t, program, variables, "--headless", "--marionette", "--no-remote", "--profile", profile)
	t.Cleanup(func() { process.Stop(syscall.SIGTERM) })
	process.AwaitOutput("Listening on port")

	connection := Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))(t)
	t.Cleanup(func() { _ = connection.Close() })
	firefox := Must(newMarionette(connection))(t)
	answer := Must(firefox.call("WebDriver:NewSession", capabilities))(t)
	var started session
	Check(t, json.Unmarshal(answer, &started))
	t.Log("Firefox", started.Capabilities.BrowserVersion)
	return firefox
}

// newFirefoxProfile returns the folder of a profile that has Marionette listen on an address.
func newFirefoxProfile(t *testing.T, marionetteAddress string) string {
	t.Helper()
	proxyPort := port(t, startRefusingProxy(t))
	preferences := firefoxPreferences
	preferences += fmt.Sprintf("user_pref(\"marionette.port\", %s);\n", port(t, marionetteAddress))
	preferences += fmt.Sprintf("user_pref(\"network.proxy.http_port\", %s);\n", proxyPort)
	preferences += fmt.Sprintf("user_pref(\"network.proxy.ssl_port\", %s);\n", proxyPort)

	profile := Folder(t)
	Check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	return profile
}

// startRefusingProxy returns the address of a proxy that forwards nothing. Firefox sends it whatever is
// not for loopback, so a background service that a later version adds stays on this machine too.
func startRefusingProxy(t *testing.T) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Logf("refused Firefox's request to %s; turn its cause off in testdata/firefox.js", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}
