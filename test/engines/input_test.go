//go:build engines

package engines

import (
	"encoding/json"
	"time"

	. "counterfoil/test/bed"
)

var (
	mouseDown = action{Type: "pointerDown"}
	mouseUp   = action{Type: "pointerUp"}
)

func (b browser) click(selector string) {
	b.t.Helper()
	b.useMouse(b.moveTo(selector), mouseDown, mouseUp)
}

// doubleClick sends both clicks in one command, so that the browser itself times the gap.
func (b browser) doubleClick(selector string, gap time.Duration) {
	b.t.Helper()
	pause := action{Type: "pause", Milliseconds: gap.Milliseconds()}
	b.useMouse(b.moveTo(selector), mouseDown, mouseUp, pause, mouseDown, mouseUp)
}

// moveTo waits for an element, scrolls to it, and returns the move that puts the mouse on its middle.
func (b browser) moveTo(selector string) action {
	b.t.Helper()
	b.awaitElement(selector)
	middle := b.script(`
		const element = document.querySelector(arguments[0]);
		element.scrollIntoView({ block: "center" });
		const box = element.getBoundingClientRect();
		const x = Math.round(box.left + box.width / 2);
		const y = Math.round(box.top + box.height / 2);
		return JSON.stringify({ x, y });`, selector)
	move := action{Type: "pointerMove"}
	Check(b.t, json.Unmarshal([]byte(middle), &move))
	return move
}

func (b browser) useMouse(actions ...action) {
	b.t.Helper()
	mouse := device{ID: "mouse", Type: "pointer", Actions: actions}
	b.send(performActions, parameters{Devices: []device{mouse}})
}

// fill types over whatever a field holds.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.script(`document.querySelector(arguments[0]).select()`, selector)
	keyboard := device{ID: "keyboard", Type: "key"}
	for _, character := range text {
		down := action{Type: "keyDown", Key: string(character)}
		up := action{Type: "keyUp", Key: string(character)}
		keyboard.Actions = append(keyboard.Actions, down, up)
	}
	b.send(performActions, parameters{Devices: []device{keyboard}})
	b.await(text+" in "+selector, `document.querySelector(arguments[0]).value === arguments[1]`, selector, text)
}
