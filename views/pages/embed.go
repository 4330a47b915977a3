package pages

import "github.com/a-h/templ"

// HostEvent names an event that <counterfoil-verify> fires on the app's page, without the prefix "counterfoil-".
type HostEvent string

// The events that a page causes by being shown.
const (
	HostVerified  HostEvent = "verified"
	HostElsewhere HostEvent = "elsewhere"
	HostEnded     HostEvent = "ended"
)

// Embed holds what a page inside <counterfoil-verify> tells the app's page around it.
type Embed struct {
	// Origin is the only origin that may receive the page's messages. If it is "", none may.
	Origin string
	// Event is "" while the verification can go on. Result and State are set only with HostVerified.
	Event         HostEvent
	Result, State string
}

// attributes returns the body element's attributes, which frame.js reads. It returns none for a page that is not embedded.
func (e *Embed) attributes() templ.Attributes {
	if e == nil {
		return nil
	}
	attributes := templ.Attributes{"data-host": e.Origin, "data-event": string(e.Event)}
	if e.Result != "" {
		attributes["data-result"], attributes["data-state"] = e.Result, e.State
	}
	return attributes
}

// offersCorrection reports whether the waiting page asks "Wrong address?". For a sign-in or a password reset, only an
// embedded page does, because there the app's form with the address is at hand.
func (f Frame) offersCorrection() bool {
	return !f.Request.isSingleUse() || f.Embed != nil && f.Request.Purpose.Rules().HasTypedAddress
}
