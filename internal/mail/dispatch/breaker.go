package dispatch

import (
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
)

const (
	// faultsToOpen is how many faults in a row open the breaker, where each might be about its mail and not the relay.
	faultsToOpen = 3
	// trialTime is how long a trial mail that gets no answer keeps the next one back.
	trialTime = 10 * time.Second
	// avoidTime spaces the trials of a relay that leaves mail in doubt. Each may cost a person a long wait and a second copy.
	avoidTime = time.Minute
)

// breakerState says whether a relay gets mail.
type breakerState int

const (
	// closed lets all mail through.
	closed breakerState = iota
	// open lets none through. The relay is probed meanwhile.
	open
	// ajar follows a probe that could log in. It lets one mail through, as a trial.
	halfOpen
)

// breaker stops mail from going to a relay that is away or refuses us. It has no clock and no lock of its own.
type breaker struct {
	state breakerState
	// faults counts those in a row, and lastFault is the newest.
	faults    int
	lastFault mailer.Result
	// trialEnds is set while a trial mail is on its way.
	trialEnds time.Time
	// badDomains are those that the relay has failed to look up since it last worked.
	badDomains []string
	// avoidUntil is the time until which another relay is the better choice.
	avoidUntil time.Time
}

// record takes the result of a mail. A refusal of one recipient shows that the relay works.
// So does one of an app's sender, which must not stop the other apps' mail.
func (b *breaker) record(result mailer.Result, now time.Time) {
	if !result.RelayAtFault() || result.MayBeAboutSender() {
		*b = breaker{}
		return
	}
	if result.MayBeAboutDomain() && !b.addBadDomain(result.Domain) {
		*b = breaker{badDomains: b.badDomains}
		return
	}
	b.faults++
	b.lastFault = result
	b.trialEnds = time.Time{}
	if b.faults >= faultsToOpen || b.state != closed || result.FailedToConnect() || result.TimedOut || result.MayBeAboutDomain() {
		b.state = open
	}
	if b.state == open && result.FailureReason == ledger.FailureUncertain {
		b.avoidUntil = now.Add(avoidTime)
	}
}

// addBadDomain reports whether there are now enough to blame the relay. One is not, since a stranger chooses the domain.
func (b *breaker) addBadDomain(domain string) bool {
	if len(b.badDomains) < faultsToOpen && !slices.Contains(b.badDomains, domain) {
		b.badDomains = append(b.badDomains, domain)
	}
	return len(b.badDomains) == faultsToOpen
}

func (b *breaker) wantsProbe(now time.Time) bool {
	return b.state == open && !now.Before(b.trialEnds)
}

func (b *breaker) recordProbe(result mailer.Result, now time.Time) {
	switch {
	case !b.wantsProbe(now): // a later probe, or a mail, has answered first
	case result.OK():
		b.state = halfOpen
	default:
		b.lastFault = result
	}
}

func (b *breaker) beginTrial(now time.Time) {
	b.state = open
	b.trialEnds = now.Add(trialTime)
}

// cancelTrial is for a mail that turned out not to need sending.
func (b *breaker) cancelTrial() {
	if b.state == open {
		b.state = halfOpen
		b.trialEnds = time.Time{}
	}
}

// fault is nil if the relay is well as far as we know. A probe disproves only a failure to connect.
func (b *breaker) fault() *mailer.Result {
	if b.state == closed || b.state == halfOpen && b.lastFault.FailedToConnect() {
		return nil
	}
	return new(b.lastFault)
}

// isUnreachable reports whether not even a trial can be made.
func (b *breaker) isUnreachable() bool { return b.state == open && b.lastFault.FailedToConnect() }
