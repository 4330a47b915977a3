package dispatch

import (
	"slices"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/mailer"
)

const (
	// faultsToOpen is how many consecutive faults open the breaker, for faults that might be caused by the individual mail.
	// A timeout or a failure to connect usually opens it at once.
	faultsToOpen = 3
	// trialTime is how long a half-open breaker waits for the result of a trial mail before it probes the relay again.
	trialTime = 10 * time.Second
	// avoidTime is how long other relays are preferred after an unconfirmed attempt opens a relay's breaker. Each trial of
	// such a relay may cost a recipient a long wait and a duplicate mail, so trials should be rare.
	avoidTime = time.Minute
)

// breakerState says whether a relay gets mail.
type breakerState int

const (
	// closed lets all mail through.
	closed breakerState = iota
	// open lets no mail through. The relay is probed until a probe succeeds.
	open
	// halfOpen is the state after a probe has connected and logged in. It lets one mail through, as a trial.
	halfOpen
)

// breaker is a circuit breaker that keeps mail from a relay that is unreachable or refuses our account. Its caller supplies
// the current time and does the locking.
type breaker struct {
	state breakerState
	// faults counts consecutive faults, and lastFault is the most recent fault.
	faults    int
	lastFault mailer.Result
	// trialEnds is the time until which probes are paused for a trial mail that is being sent.
	trialEnds time.Time
	// badDomains are the recipient domains that the relay has failed to look up since it last worked.
	badDomains []string
	// avoidUntil is the time until which other relays are preferred to this relay, even if the breaker closes before then.
	avoidUntil time.Time
	// unsent counts the recent reports that the relay's provider accepted a mail and did not send it. lastUnsent is the time of
	// the latest report.
	unsent     int
	lastUnsent time.Time
}

// close closes the breaker. It keeps what one accepted mail does not disprove: that the relay is slow, or drops accepted mail.
func (b *breaker) close() {
	*b = breaker{avoidUntil: b.avoidUntil, unsent: b.unsent, lastUnsent: b.lastUnsent}
}

// recordUnsent counts a provider's report that it did not send a mail. After several reports in quick succession, other relays
// are preferred. To open the breaker would not help, since the provider would accept the trial mail too.
func (b *breaker) recordUnsent(now time.Time) {
	if now.Sub(b.lastUnsent) > avoidTime {
		b.unsent = 0
	}
	b.unsent++
	b.lastUnsent = now
	if b.unsent >= faultsToOpen {
		b.avoidUntil = now.Add(avoidTime)
	}
}

// record updates the breaker with the result of an attempt. A success closes the breaker, and so does the refusal of one
// recipient, which shows that the relay works. A failure that may be caused by this mail's recipient or by an app's own sender
// address also closes it, because neither a stranger's signups nor one app's mistake may stop all other mail.
func (b *breaker) record(result mailer.Result, now time.Time) {
	if !result.RelayAtFault() || result.Unexplained || result.MayBeAboutSender() {
		b.close()
		return
	}
	if result.MayBeAboutDomain() && !b.addBadDomain(result.Domain) {
		badDomains := b.badDomains
		b.close()
		b.badDomains = badDomains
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

// addBadDomain notes a recipient domain that the relay failed to look up, and reports whether enough different domains have
// failed to blame the relay. One domain is not enough, since anyone can sign up with a broken domain.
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
	case !b.wantsProbe(now): // another probe or a mail has changed the state since this probe began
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

// cancelTrial makes the breaker half-open again when the mail chosen as its trial was not sent after all.
func (b *breaker) cancelTrial() {
	if b.state == open {
		b.state = halfOpen
		b.trialEnds = time.Time{}
	}
}

// fault returns the failure that opened the breaker, or nil if the relay is believed to work. A successful probe clears only
// a failure to connect. Any other fault remains until a trial mail succeeds.
func (b *breaker) fault() *mailer.Result {
	if b.state == closed || b.state == halfOpen && b.lastFault.FailedToConnect() {
		return nil
	}
	return new(b.lastFault)
}

// isUnreachable reports whether the breaker is open because connecting or logging in to the relay failed.
func (b *breaker) isUnreachable() bool { return b.state == open && b.lastFault.FailedToConnect() }
