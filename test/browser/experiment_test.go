package browser

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/stats"
	. "counterfoil/test/bed"
)

// rowOf is the words of the table row that begins with these.
func (b tab) rowOf(start string) string {
	const rows = `[...document.querySelectorAll('tbody tr')].map(row => row.innerText.replace(/\s+/g, ' ').trim())`
	return b.eval(fmt.Sprintf("%s.find(words => words.startsWith(%q)) ?? ''", rows, start))
}

// side is what the test's own people did.
type variant struct{ people, verified, mails int }

func (s variant) share() stats.Share { return stats.Share{Part: s.verified, Whole: s.people} }

func (s variant) row(name string) string {
	i := s.share().Interval()
	return fmt.Sprintf("%s %d %d %d · %.0f%% %.0f–%.0f%% %.2f 0 0",
		name, s.people, s.people, s.verified, 100*float64(s.verified)/float64(s.people), 100*i.Low, 100*i.High, float64(s.mails)/float64(s.people))
}

func addressOf(n int) string { return fmt.Sprintf("p%d@example.com", n) }

func TestFromTheOverviewToKeepingAWinner(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)

	// The days that the plan goes by must not depend on the hour.
	s.DB.Exec("UPDATE clock.shift SET by = date_trunc('day', now(), 'UTC') + interval '30 hours' - now()")

	// Of 40 people, the 20 of one campaign all ignore their mail. Of the others, 12 verify and 8 only open the link.
	for n := range 20 {
		s.BeginIn(s.API, fmt.Sprint("ad", n), fmt.Sprintf("ad%d@gmail.com", n), "tag", "advert")
		_, mail := s.BeginIn(s.API, fmt.Sprint("de", n), fmt.Sprintf("de%d@example.com", n), "locale", "de")
		if n < 12 {
			s.Confirm(mail.Token()).Want(200)
		} else {
			s.Visitor().Open(mail.Link)
		}
	}
	s.Settle()
	s.DB.Advance(54 * time.Hour) // to noon, 2.5 days after the midnight that began their day
	s.DB.Await("28", "SELECT count(*) FROM counted_people WHERE drop_off <> ''")

	b.signIn(s, "product")
	b.await("People started", "40", "30%")
	for start, end := range map[string]string{
		"Nothing was opened":  "Try a reminder. 20 71%",
		"The link was opened": " 8 29%",
		"German":              " 60% 12 of 20 39–78%",
		"advert":              " 0% 0 of 20 0–16%",
		"gmail.com":           " 0% 0 of 20 0–16%",
		"Version 1":           " 30% 12 of 40 18–45%",
	} {
		Equal(t, fmt.Sprintf("whether %q ends in %q", b.rowOf(start), end), strings.HasSuffix(b.rowOf(start), end), true)
	}

	// From 30% to 70% takes 47 people. At 40 in 2.5 days, and with 26 hours for the last, that is 4.02 days.
	b.choose("Settings")
	b.fill("#remind_after", "2h")
	b.pressTwice("#plan-button", "Try it as an experiment")
	b.fill("#difference", "40")
	b.pressTwice("#plan-button", "It takes 47 people", "At 16.0 people a day, that is about 5 days", "conversion of 30%", "26h to verify")
	b.reload("It takes 47 people")
	b.inspect("experiment-plan")
	b.pressTwice("#start", "Experiment 1", "Too early to say: 0 of the planned 47")
	s.DB.Expect("1", "SELECT count(*) FROM experiments")
	b.mustTap("Discard them", 0)
	b.await("without a result, at 0 of the planned 47 people")
	b.inspect("experiment-unfinished")
	s.DB.Expect("1", "SELECT experiment FROM apps")

	current, proposed := playExperiment(s, 47)
	s.DB.Await("47", "SELECT sum(people) FROM experiment_sides")
	s.Command("webhooks", "add", NewReceiver(t).URL)
	s.DB.Exec("UPDATE webhook_endpoints SET disabled_at = now()")
	b.open(s.URL+"/admin", "The proposed values win", "A webhook endpoint is off", fmt.Sprintf("of %d reminded", proposed.mails-proposed.people))
	b.inspect("experiment-overview")
	b.choose("See the result")
	d := stats.Difference(current.share(), proposed.share())
	b.await(fmt.Sprintf("The difference is %+.1f points, with a 95%% interval from %+.1f to %+.1f", 100*d.Estimate, 100*d.Low, 100*d.High))
	Equal(t, "the current side", b.rowOf("Current"), current.row("Current"))
	Equal(t, "the proposed side", b.rowOf("Proposed"), proposed.row("Proposed"))
	b.inspect("experiment-result")

	b.chooseTwice("Keep the proposed values", "Experiment 1 was kept")
	s.DB.Expect("1", "SELECT count(*) FROM "+audited("experiment_keep"))
	Contains(t, s.Command("settings", "show"), "remind_after=2h")
	b.reload("was kept")
	b.backAllTheWay()
}

// playExperiment has every fifth person verify at once, and everyone else once they are reminded.
// Only the inbox tells it who is on which side, but for those who verified first.
func playExperiment(s site, people int) (current, proposed variant) {
	for n := range people {
		if _, mail := s.Begin(strconv.Itoa(n), addressOf(n)); n%5 == 0 {
			s.Confirm(mail.Token()).Want(200)
		}
	}
	s.Settle()
	s.DB.Advance(2 * time.Hour)
	s.DB.Await("0", "SELECT count(*) FROM reminders")
	s.Settle()

	for n := range people {
		mails := s.Relay.Mails(addressOf(n))
		theirs := &current
		if len(mails) == 2 || n%5 == 0 && s.DB.Rows("SELECT in_trial FROM users WHERE external_id = $1", strconv.Itoa(n)) == "t" {
			theirs = &proposed
		}
		theirs.people++
		theirs.mails += len(mails)
		if len(mails) == 2 {
			s.Confirm(mails[1].Token()).Want(200)
		}
		if len(mails) == 2 || n%5 == 0 {
			theirs.verified++
		}
	}
	s.DB.Advance(25 * time.Hour)
	return current, proposed
}

func TestAMailboxLinkIsOfferedAndAReminderFollows(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("remind_after=2h")
	b.signUp(s, "ana@gmail.com")
	b.await("Open Gmail")
	b.inspect("waiting-webmail")
	s.Settle()

	s.DB.Advance(2 * time.Hour)
	b.open("data:text/html;charset=utf-8,"+url.PathEscape(s.Relay.Await("ana@gmail.com", 2).HTML), "not confirmed yet")
	b.picture("mail-reminder")
}
