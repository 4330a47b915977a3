//go:build engines

package engines

import "encoding/json"

// driver carries WebDriver commands to one running browser.
type driver interface {
	// send returns the value that the browser answers with.
	send(command, parameters) (json.RawMessage, error)
}

// command is one WebDriver command. Its parameters are the same in both protocols, but its name is not.
type command struct {
	marionetteName string
	httpMethod     string
	httpPath       string // under the session's URL
}

var (
	navigate       = command{"WebDriver:Navigate", "POST", "/url"}
	goBack         = command{"WebDriver:Back", "POST", "/back"}
	executeScript  = command{"WebDriver:ExecuteScript", "POST", "/execute/sync"}
	switchToFrame  = command{"WebDriver:SwitchToFrame", "POST", "/frame"}
	performActions = command{"WebDriver:PerformActions", "POST", "/actions"}
	takeScreenshot = command{"WebDriver:TakeScreenshot", "GET", "/screenshot"}
)

// parameters has the fields of all the commands. Each command sets only its own.
type parameters struct {
	URL     string   `json:"url,omitzero"`
	Script  string   `json:"script,omitzero"`
	Args    []string `json:"args,omitzero"`
	Devices []device `json:"actions,omitzero"`
	// Frame is a reference to a frame's element, or null for the top page.
	Frame json.RawMessage `json:"id,omitzero"`
}

// device is a mouse or a keyboard, with what is done on it.
type device struct {
	ID      string   `json:"id"`
	Type    string   `json:"type"`
	Actions []action `json:"actions"`
}

// action is a move, a pause, or a button or key that goes down or up.
type action struct {
	Type         string `json:"type"`
	X            int    `json:"x"`
	Y            int    `json:"y"`
	Button       int    `json:"button"` // 0 is the left one
	Key          string `json:"value,omitzero"`
	Milliseconds int64  `json:"duration,omitzero"`
}

// capabilities are what a new session asks for. With these, no command waits for a page to load:
// the tests must act while one is loading, and they wait for conditions of their own.
const capabilities = `{"pageLoadStrategy": "none"}`

// session is the answer to a request for a new session.
type session struct {
	ID           string `json:"sessionId"`
	Capabilities struct {
		BrowserVersion string `json:"browserVersion"`
	} `json:"capabilities"`
}
