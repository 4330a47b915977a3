package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/ledger"
	. "counterfoil/test/bed"
)

var (
	faultCount = flag.Int("faults", 12, "how many faults to cause")
	seed       = flag.Uint64("seed", 1, "seeds the faults; 0 takes the time. With an even seed, the HTTPS relay is the first relay")
)

// call is one request, retried by its key until it had an answer.
type call struct {
	app       int
	path, key string
	body      Fields
	answer    Response
}

// crowd is the clients, and what they were told.
type crowd struct {
	t      *testing.T
	relays relays
	// apps has, for each app, a client of each node.
	apps [][]API

	mu                   sync.Mutex
	sends, confirmations []call
}

func (c *crowd) insist(app int, path, key string, body Fields) call {
	for try, deadline := rand.Int(), time.Now().Add(3*time.Minute); time.Now().Before(deadline); try++ {
		answer, err := c.apps[app][try%len(c.apps[app])].Attempt("POST", "/v1/email-verifications"+path, body.String(), "Idempotency-Key", key)
		if err == nil && answer.Status != 503 {
			return call{app, path, key, body, answer}
		}
		time.Sleep(50 * time.Millisecond)
	}
	c.t.Fatalf("%s was never answered", key)
	return call{}
}

// twice sends a request under two keys at once, or under one key twice.
func (c *crowd) twice(log *[]call, app int, path string, keys [2]string, body Fields) Response {
	calls := AtOnce(2, func(i int) call { return c.insist(app, path, keys[i], body) })
	c.mu.Lock()
	defer c.mu.Unlock()
	*log = append(*log, calls...)
	return calls[0].answer
}

const soakReturnURL = "https://app.example/back"

// purposeOf gives every other person verify, which reminders and the experiment need. The rest take the purposes in turn.
func purposeOf(person int) ledger.Purpose {
	if person%2 == 1 {
		return ledger.PurposeVerify
	}
	return ledger.Purposes[person/2%len(ledger.Purposes)]
}

// boundTo adds the fields that a create and its confirmation share. For verify there are none.
func boundTo(purpose ledger.Purpose, body Fields) Fields {
	if purpose.IsSingleUse() {
		body["purpose"], body["context"] = string(purpose), "project:17"
	}
	return body
}

// proofIn returns the fields that present a mail's link, or its code if it has no link.
func proofIn(mail Mail, id string) Fields {
	if mail.Link == "" {
		return Fields{"verification_id": id, "code": mail.Code}
	}
	return Fields{"token": mail.Token()}
}

// visit starts a person, presses resend for the one before, and confirms for an earlier one.
// Clients 0 and 1, one in each app, never confirm. So their mails stay due until they have left, and verify is reminded.
func (c *crowd) visit(client int, stop *atomic.Bool) {
	var ids []string
	app := client % len(c.apps)
	name := func(n int) string { return fmt.Sprintf("c%d-%d", client, n) }
	for n := 0; !stop.Load(); n++ {
		user := name(n)
		create := boundTo(purposeOf(n), Fields{"user_id": user, "email": user + "@example.com", "return_url": soakReturnURL})
		ids = append(ids, c.twice(&c.sends, app, "", [2]string{user, user}, create).Get("verification_id"))
		for _, back := range []int{1, 4} {
			if n >= back {
				c.twice(&c.sends, app, "/"+ids[n-back]+"/resend", [2]string{user + "a", user + "b"}, Fields{})
			}
		}
		if mails := c.relays.mails(name(n-6) + "@example.com"); len(mails) > 0 && client >= len(c.apps) {
			c.twice(&c.confirmations, app, "/confirm", [2]string{"a", "b"}, boundTo(purposeOf(n-6), proofIn(mails[0], ids[n-6])))
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func TestNothingIsLostUnderFaults(t *testing.T) {
	if *seed == 0 {
		*seed = uint64(time.Now().UnixNano())
	}
	t.Log("seed", *seed)
	s := planFragile(t)
	s.Set("cooldown=1s", "remind_after=3s,6s", "return_urls="+soakReturnURL)
	shopKey := addShop(s.Site)
	both := addHTTPSRelay(t, s.Site, *seed%2 == 0)
	second := both[1]
	addresses := []string{FreeAddress(t), FreeAddress(t), FreeAddress(t)}
	var nodes []*Node
	clients := &crowd{t: t, relays: both, apps: make([][]API, 2)}
	for _, address := range addresses {
		node := s.StartAt(address)
		nodes = append(nodes, node)
		clients.apps[0] = append(clients.apps[0], node.API)
		clients.apps[1] = append(clients.apps[1], NewAPI(t, node.URL, shopKey))
	}
	var stop atomic.Bool
	var visits sync.WaitGroup
	defer func() { stop.Store(true); visits.Wait() }()
	for client := range 4 {
		visits.Go(func() { clients.visit(client, &stop) })
	}

	dice := rand.New(rand.NewPCG(*seed, 0))
	faults := []func() (cure func()){
		func() func() {
			i := dice.IntN(len(nodes))
			nodes[i].Stop(syscall.SIGKILL)
			return func() { nodes[i] = s.StartAt(addresses[i]) }
		},
		s.crash,
		func() func() {
			var cut atomic.Bool
			cure := both.misbehave(Behaviour{Data: func(mail Mail, conn net.Conn) error {
				cut.CompareAndSwap(false, strings.HasPrefix(mail.To, "c0-"))
				return conn.Close()
			}})
			return func() {
				Eventually(t, "a mail that must come twice", cut.Load)
				cure()
			}
		},
		func() func() { return both[:1].misbehave(hangingUp) },
		func() func() { return both.misbehave(hangingUp) },
		func() func() { return both[:1].misbehave(refusingUs) },
		func() func() { return both.misbehave(refusingUs) },
		func() func() { return both.misbehave(slow) },
		// The server's answers are cut off, so some commits are made and never heard of.
		func() func() {
			return s.poison(fmt.Sprintf(`"type": "limit_data", "attributes": {"bytes": %d}`, 500+dice.IntN(4000)))
		},
		func() func() { return s.poison(`"type": "timeout", "attributes": {"timeout": 300}`) },
		func() func() {
			return s.poison(`"type": "reset_peer", "stream": "upstream", "attributes": {"timeout": 10}`)
		},
	}
	pause := func() { time.Sleep(time.Duration(300+dice.IntN(1200)) * time.Millisecond) }
	for n := range *faultCount {
		if n%len(faults) == 0 {
			dice.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		pause()
		cure := faults[n%len(faults)]()
		pause()
		cure()
	}
	stop.Store(true)
	visits.Wait()
	const waiting = "SELECT (SELECT count(*) FROM reminders) + (SELECT count(*) FROM outbox_events WHERE state = 'queued')"
	Within(t, 3*time.Minute, "an empty queue", func() bool { return s.DB.Rows(waiting) == "0" })

	s.Command("audit")
	clients.checkAnswers(s.DB)
	duplicates := checkMail(t, s.DB, both)
	checkPurposes(s.DB)
	reminders := checkRemindersAndVariants(s.DB)
	if *faultCount >= len(faults) { // a shorter run may lack the faults that have these effects
		Equal(t, "the faults caused duplicates", duplicates > 0, true)
		Equal(t, "the second relay took over", len(second.Mails("")) > 0, true)
	}
	s.DB.Expect("0", "SELECT count(*) FROM blocks")
	t.Logf("%d faults; %d sends and %d confirmations answered; %d mails, of which %s reminders, %d duplicates and %d through the second relay",
		*faultCount, len(clients.sends), len(clients.confirmations), len(both.mails("")), reminders, duplicates, len(second.Mails("")))
}

// addHTTPSRelay gives the site an HTTPS relay besides its SMTP relay, and returns the two in order of preference. The provider
// is one without idempotency keys, so that a lost answer causes a duplicate, as it does with SMTP.
func addHTTPSRelay(t *testing.T, s *Site, goesFirst bool) relays {
	api := NewProviderAPI(t, "postmark")
	both, urls := relays{s.Relay, api.Relay}, []string{"smtp://" + s.Relay.Address, api.URL(ProviderKey)}
	if goesFirst {
		slices.Reverse(both)
		slices.Reverse(urls)
	}
	s.Variables = append(s.Variables, "COUNTERFOIL_SMTP_URL="+urls[0], "COUNTERFOIL_SMTP_FALLBACK_URL="+urls[1])
	return both
}

// addShop adds a second app with an experiment running, and returns its key.
func addShop(s *Site) string {
	s.Command("apps", "add", "shop")
	s.SetIn("shop", "cooldown=1s", "remind_after=3s", "return_urls="+soakReturnURL)
	s.Command("experiments", "start", "--app", "shop", "cooldown=2s", "remind_after=4s,8s")
	return s.Command("api-keys", "create", "tests", "--app", "shop")
}

// checkRemindersAndVariants returns how many reminders were queued.
func checkRemindersAndVariants(db *Database) string {
	// Nobody had more than their settings ask for, and both apps had some.
	db.Expect("1 t, 2 t", `SELECT u.app_id, bool_and(r.reminders <= CASE WHEN u.app_id = 2 AND NOT u.in_trial THEN 1 ELSE 2 END)
		FROM (SELECT user_id, count(*) AS reminders FROM verification_resend_receipts WHERE entry_point = 'reminder' GROUP BY 1) r
		JOIN users u ON u.id = r.user_id GROUP BY 1 ORDER BY 1`)
	// Every decision went by the settings of its person's app and side.
	db.Expect("1 f t, 2 f t, 2 t t", `SELECT u.app_id, u.in_trial, bool_and(s.app_id = u.app_id AND (s.experiment IS NOT NULL) = u.in_trial)
		FROM verification_resend_receipts r JOIN users u ON u.id = r.user_id JOIN settings_versions s ON s.version = r.settings_version
		GROUP BY 1, 2 ORDER BY 1, 2`)
	return db.Rows("SELECT count(*) FROM outbox_events WHERE is_reminder")
}

// checkPurposes wants a proof of every purpose. A single-use purpose must have had no reminder, and verified no user's address.
func checkPurposes(db *Database) {
	db.Expect(fmt.Sprint(len(ledger.Purposes)), "SELECT count(DISTINCT purpose) FROM verifications WHERE status = 'verified'")
	db.Expect("verify", "SELECT DISTINCT v.purpose FROM verifications v JOIN outbox_events e ON e.verification_id = v.id WHERE e.is_reminder")
	db.Expect("verify", "SELECT DISTINCT v.purpose FROM verifications v JOIN users u ON u.id = v.user_id WHERE u.verified_email IS NOT NULL")
}

func (c *crowd) checkAnswers(db *Database) {
	const storedAnswer = "SELECT response FROM verification_commands c JOIN verification_resend_receipts r ON r.command_id = c.id WHERE c.id = $1"
	keys := map[string]bool{}
	for _, sent := range c.sends {
		db.Expect(sent.answer.Body, storedAnswer, sent.answer.Get("command_id"))
		Equal(c.t, "the answer to "+sent.key, c.insist(sent.app, sent.path, sent.key, sent.body).answer.Body, sent.answer.Body)
		keys[sent.path+sent.key] = true
	}
	db.Expect(fmt.Sprint(len(keys)), "SELECT count(*) FROM verification_resend_receipts WHERE entry_point <> 'reminder'")
	for i := 0; i < len(c.confirmations); i += 2 {
		Equal(c.t, "two callers with one token", Tally([]Response{c.confirmations[i].answer, c.confirmations[i+1].answer}), "map[200:1 410:1]")
	}
	db.Expect(fmt.Sprint(len(c.confirmations)/2), "SELECT count(*) FROM verifications WHERE status = 'verified' HAVING count(*) > 0")
}

// checkMail wants each event's mail in an inbox one to three times, and no other mail. A mail may be
// missing if its token was used before it could leave, or if a newer one left in its place.
func checkMail(t *testing.T, db *Database, both relays) (duplicates int) {
	copies := map[string][]Mail{}
	for _, mail := range both.mails("") {
		id := mail.MessageID[1:37]
		copies[id] = append(copies[id], mail)
		Equal(t, "a duplicate", mail.To+mail.Text, copies[id][0].To+copies[id][0].Text)
	}
	events := db.Rows(`SELECT e.message_id, carrier.message_id, e.state, e.trouble, v.status FROM outbox_events e
		JOIN verifications v ON v.id = e.verification_id
		JOIN outbox_events carrier ON carrier.id = coalesce(e.carried_by, e.id)`)
	known := 0
	for row := range strings.SplitSeq(events, ", ") {
		columns := strings.SplitN(row, " ", 3)
		own, carrier, fate := len(copies[columns[0]]), len(copies[columns[1]]), columns[2]
		hasLeft := strings.HasPrefix(fate, "accepted") || strings.HasPrefix(fate, "failed uncertain")
		if fate != "cancelled token_dead verified" && (!hasLeft || carrier == 0) {
			t.Errorf("a mail was lost: %s", row)
		}
		if own > 3 {
			t.Errorf("a mail went %d times: %s", own, row)
		}
		known += min(own, 1)
		duplicates += max(own-1, 0)
	}
	Equal(t, "mails with no event", len(copies)-known, 0)
	return duplicates
}
