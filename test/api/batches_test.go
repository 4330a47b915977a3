package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	. "counterfoil/test/bed"
)

// inBatches makes n calls at once, and forces the group commit to gather them into batches, however fast the machine is.
// A batch starts when it has as many requests as are running. So two resends and two confirmations are first
// made to wait for a lock, after which no request starts alone without waiting for others.
func inBatches[T any](s *Site, n int, call func(i int) T) []T {
	// Only these requests' statements count, since a worker may wait for a lock at the same moment.
	const waiting = `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND wait_event = 'advisory' AND query ~ 'LockBy(Verification|Token)'`
	var stuck []func()
	for i := range 2 {
		receipt, mail := s.Begin(fmt.Sprint("stuck", i, time.Now().UnixNano()), fmt.Sprint("stuck", time.Now().UnixNano(), "@example.com"))
		stuck = append(stuck,
			func() { _, _ = s.Attempt("POST", receipt.Path()+"/resend", "", "Idempotency-Key", "stuck") },
			func() { _, _ = s.Attempt("POST", CreatePath+"/confirm", Fields{"token": mail.Token()}.String()) })
	}
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users WHERE external_id LIKE 'stuck%'")
	defer release()
	for i, request := range stuck {
		go request()
		s.DB.Await(fmt.Sprint(i+1), waiting)
	}
	return AtOnce(n, call)
}

// sharedATransaction ends the test unless one transaction wrote two of the rows that a FROM clause selects.
// A row's xmin is the id of the transaction that wrote it.
func sharedATransaction(s *Site, rows string) {
	s.DB.Expect("t", "SELECT count(DISTINCT xmin::text) < count(*) FROM "+rows)
}

func TestRequestsInABatchShareATransactionAndGetTheirOwnAnswers(t *testing.T) {
	s := ParallelSite(t)
	apps := []API{s.API, s.AddApp("shop")}
	s.Command("webhooks", "add", NewReceiver(t).URL)
	const people = 60
	email := func(i int) string { return fmt.Sprint("p", i, "@example.com") }
	// The tag is added first, because new tags have a test of their own.
	for i, app := range apps {
		app.Create("first", fmt.Sprint("first", i, "@example.com"), "tag", "launch").Want(201)
	}

	receipts := inBatches(s, people, func(i int) Response { return apps[i%2].Create(fmt.Sprint("p", i), email(i), "tag", "launch") })
	Equal(t, "the creates", Tally(receipts), "map[201:60]")
	sharedATransaction(s, "verification_resend_receipts")
	var mails []Mail
	for i, receipt := range receipts {
		apps[i%2].Read(receipt.Path()).Want(200, "email="+email(i))
		mails = append(mails, s.Relay.Await(email(i), 1))
	}

	// Every third link goes to the wrong app.
	confirmations := inBatches(s, people, func(i int) Response { return apps[(i+i%3/2)%2].Confirm(mails[i].Token()) })
	for i, confirmation := range confirmations {
		if i%3 == 2 {
			confirmation.Want(400, "code=invalid_token")
		} else {
			confirmation.Want(200, "email="+email(i))
		}
	}
	sharedATransaction(s, "token_uses WHERE outcome = 'confirmed'")
	s.DB.Expect("20", "SELECT count(*) FROM webhook_messages m JOIN users u ON u.id = m.user_id WHERE u.external_id LIKE 'p%'")
	s.DB.Await("40", `SELECT count(*) FROM users WHERE external_id LIKE 'p%' AND verified_email = external_id || '@example.com'`)
}

func TestABatchOfResendsToOneAddressSendsOneMail(t *testing.T) {
	s := ParallelSite(t)
	// Each address has three users, whose resends don't wait for each other in the node.
	var receipts []Response
	for i := range 90 {
		receipts = append(receipts, s.Create(fmt.Sprint(i), fmt.Sprint("p", i/3, "@example.com")))
	}
	s.Settle()
	s.DB.Advance(time.Minute)
	inBatches(s, len(receipts), func(i int) Response { return s.Resend(receipts[i]).Want(202) })
	s.DB.Expect("60", "SELECT count(*) FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.email LIKE 'p%'")
	sharedATransaction(s, "verification_resend_receipts WHERE entry_point = 'api_resend'")
}

func TestEachOfOneUsersLinksInABatchCounts(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_hour=20", "mails_per_day=20")
	const browsers = 10
	var mails []Mail
	for n := range browsers {
		s.Visitor().SignUp(ana)
		mails = append(mails, s.Relay.Await(ana, n+1))
		s.Settle()
		s.DB.Advance(time.Minute)
	}
	Equal(t, "the confirmations", Tally(inBatches(s, browsers, func(i int) Response { return s.Confirm(mails[i].Token()) })), "map[200:10]")
	s.DB.Expect("10 t", `SELECT count(DISTINCT v.verified_at), max(v.verified_at) = max(u.verified_at)
		FROM users u JOIN verifications v ON v.user_id = u.id WHERE u.origin = 'hosted'`)
	// This shows that the links did meet in a batch.
	Contains(t, s.Output(), "two of the links belong to one user")
}

func TestARefusalOrARetryInABatchTouchesNoOtherRequest(t *testing.T) {
	s := ParallelSite(t)
	const kinds, each = 5, 15
	retried := Fields{"user_id": "early", "email": ana}
	first := s.Post(CreatePath, "first", retried).Want(201)
	// The retries of the first request compete for one user's lock, so few of them stay in a batch. These others all can.
	earlier := func(n int) Response {
		user := fmt.Sprint("earlier", n)
		return s.Post(CreatePath, user, Fields{"user_id": user, "email": user + "@example.com"})
	}
	for n := range each {
		earlier(n).Want(201)
	}
	answers := inBatches(s, each*kinds, func(i int) Response {
		user := fmt.Sprint("p", i)
		switch i % kinds {
		case 0:
			return s.Create(user, user+"@example.com", "return_url", "https://other.example/", "tag", "refused").Want(422)
		case 1:
			return s.Post(CreatePath, "first", retried).Want(200)
		case 2:
			return s.Post(CreatePath+"/"+uuid.NewString()+"/resend", user, nil).Want(404)
		case 3:
			return earlier(i / kinds).Want(200)
		}
		return s.Create(user, user+"@example.com").Want(201)
	})
	Equal(t, "the retry's answer", answers[1].Body, first.Body)
	s.DB.Expect("15", "SELECT count(*) FROM users WHERE external_id LIKE 'p%'")
	s.DB.Expect("0", "SELECT count(*) FROM verifications WHERE tag <> ''")
	// A retry was recorded by the transaction that wrote another request's receipt.
	s.DB.Expect("t", "SELECT count(*) > 0 FROM command_replays replay JOIN verification_resend_receipts r ON r.xmin = replay.xmin")
}

func TestNewTagsOfTwoAppsInABatchFailNoRequest(t *testing.T) {
	s := ParallelSite(t)
	apps := []API{s.API, s.AddApp("shop")}
	statuses := inBatches(s, 32, func(client int) string {
		var answers []Response
		for n := range 10 {
			user := fmt.Sprint("p", client, "-", n)
			answers = append(answers, apps[(client+n)%2].Create(user, user+"@example.com", "tag", user))
		}
		return Tally(answers)
	})
	Equal(t, "what each client got", strings.Join(slices.Compact(statuses), " "), "map[201:10]")
	s.DB.Await("50, 50", "SELECT count(*) FROM daily_counts WHERE metric = 'started_by_tag' AND label <> '(other tags)' GROUP BY app_id")
	s.DB.Expect("t", "SELECT count(*) > 0 FROM (SELECT FROM verifications GROUP BY xmin::text HAVING count(DISTINCT app_id) = 2) batches")
}

const refuseShopsProofs = `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
	CREATE TRIGGER refuse BEFORE UPDATE ON users FOR EACH ROW WHEN (NEW.app_id = 2) EXECUTE FUNCTION refuse()`

func TestOneLinksTroubleInABatchFailsNoOtherLink(t *testing.T) {
	t.Parallel()
	for name, trouble := range map[string]func(*testing.T, *Site){
		"a refused write": func(_ *testing.T, s *Site) { s.DB.Exec(refuseShopsProofs) },
		"a locked user": func(t *testing.T, s *Site) {
			t.Cleanup(s.DB.Hold("SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users WHERE app_id = 2"))
		},
		"a locked row": func(t *testing.T, s *Site) { t.Cleanup(s.DB.Hold("SELECT FROM users WHERE app_id = 2 FOR UPDATE")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			shop := s.AddApp("shop")
			troubled := []link{newLink(s, shop, "shop1"), newLink(s, shop, "shop2"), newLink(s, shop, "shop3")}
			trouble(t, s)

			// The troubled links are few, and can all miss the batches. They are never spent, so another round can use them again.
			people := 0
			Eventually(t, "a batch that failed", func() bool {
				var links []link
				for _, shopsLink := range troubled {
					for range 5 {
						links = append(links, newLink(s, s.API, fmt.Sprint("p", people)))
						people++
					}
					links = append(links, shopsLink)
				}
				inBatches(s, len(links), func(i int) Response { return links[i].app.Confirm(links[i].token) })
				s.DB.Expect(fmt.Sprint(people), "SELECT count(*) FROM verifications WHERE status = 'verified' AND email NOT LIKE 'stuck%'")
				// Only a batch of more than one request logs this.
				return strings.Contains(s.Output(), "a batch failed, so its requests are run one by one")
			})
		})
	}
}

// link is a mailed link, with a client of the app that it belongs to.
type link struct {
	app   API
	token string
}

func newLink(s *Site, app API, user string) link {
	_, mail := s.BeginIn(app, user, user+"@example.com")
	return link{app, mail.Token()}
}
