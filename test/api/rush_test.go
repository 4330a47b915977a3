package api

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	. "counterfoil/test/bed"
)

// inARush makes calls at once while other requests wait for a lock. So they gather, however fast the machine is.
func inARush[T any](s *Site, n int, call func(i int) T) []T {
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

func TestRequestsOfARushShareTransactionsAndGetTheirOwnAnswers(t *testing.T) {
	s := ParallelSite(t)
	apps := []API{s.API, s.AddApp("shop")}
	s.Command("webhooks", "add", NewReceiver(t).URL)
	const people = 60
	email := func(i int) string { return fmt.Sprint("p", i, "@example.com") }
	// A request with a new tag goes on alone, so a whole rush might if no earlier one had added the tag.
	for i, app := range apps {
		app.Create("first", fmt.Sprint("first", i, "@example.com"), "tag", "rush").Want(201)
	}

	receipts := inARush(s, people, func(i int) Response { return apps[i%2].Create(fmt.Sprint("p", i), email(i), "tag", "rush") })
	Equal(t, "the creates", Tally(receipts), "map[201:60]")
	s.DB.Expect("t", "SELECT count(DISTINCT xmin::text) < count(*) FROM verification_resend_receipts")
	var mails []Mail
	for i, receipt := range receipts {
		apps[i%2].Read(receipt.Path()).Want(200, "email="+email(i))
		mails = append(mails, s.Relay.Await(email(i), 1))
	}

	// Every third link goes to the wrong app.
	confirmations := inARush(s, people, func(i int) Response { return apps[(i+i%3/2)%2].Confirm(mails[i].Token()) })
	for i, confirmation := range confirmations {
		if i%3 == 2 {
			confirmation.Want(400, "code=invalid_token")
		} else {
			confirmation.Want(200, "email="+email(i))
		}
	}
	s.DB.Expect("t", "SELECT count(DISTINCT xmin::text) < count(*) FROM token_uses WHERE outcome = 'confirmed'")
	s.DB.Expect("20", "SELECT count(*) FROM webhook_messages m JOIN users u ON u.id = m.user_id WHERE u.external_id LIKE 'p%'")
	s.DB.Await("40", `SELECT count(*) FROM users WHERE external_id LIKE 'p%' AND proofs = 1 AND verified_email = external_id || '@example.com'`)
}

func TestARushOnOneAddressStillSendsOneMail(t *testing.T) {
	s := ParallelSite(t)
	// Each address has three users, whose resends don't wait for each other in the node.
	var receipts []Response
	for i := range 90 {
		receipts = append(receipts, s.Create(fmt.Sprint(i), fmt.Sprint("p", i/3, "@example.com")))
	}
	s.Settle()
	s.DB.Advance(time.Minute)
	inARush(s, len(receipts), func(i int) Response { return s.Resend(receipts[i]).Want(202) })
	s.DB.Expect("60", "SELECT count(*) FROM outbox_events e JOIN verifications v ON v.id = e.verification_id WHERE v.email LIKE 'p%'")
}

func TestOneUsersLinksInARushEachCount(t *testing.T) {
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
	Equal(t, "the confirmations", Tally(inARush(s, browsers, func(i int) Response { return s.Confirm(mails[i].Token()) })), "map[200:10]")
	s.DB.Expect("10", "SELECT proofs FROM users WHERE origin = 'hosted'")
}

func TestARefusalOrARetryInARushTouchesNobodyElse(t *testing.T) {
	s := ParallelSite(t)
	const kinds = 4
	retried := Fields{"user_id": "early", "email": ana}
	first := s.Post(CreatePath, "first", retried).Want(201)
	answers := inARush(s, 15*kinds, func(i int) Response {
		user := fmt.Sprint("p", i)
		switch i % kinds {
		case 0:
			return s.Create(user, user+"@example.com", "return_url", "https://other.example/", "tag", "refused").Want(422)
		case 1:
			return s.Post(CreatePath, "first", retried).Want(200)
		case 2:
			return s.Post(CreatePath+"/"+uuid.NewString()+"/resend", user, nil).Want(404)
		}
		return s.Create(user, user+"@example.com").Want(201)
	})
	Equal(t, "the retry's answer", answers[1].Body, first.Body)
	s.DB.Expect("15", "SELECT count(*) FROM users WHERE external_id LIKE 'p%'")
	s.DB.Expect("0", "SELECT count(*) FROM counted_tags")
}

func TestNewTagsOfTwoAppsInARushFailNobody(t *testing.T) {
	s := ParallelSite(t)
	apps := []API{s.API, s.AddApp("shop")}
	statuses := AtOnce(32, func(client int) string {
		var answers []Response
		for n := range 10 {
			user := fmt.Sprint("p", client, "-", n)
			answers = append(answers, apps[(client+n)%2].Create(user, user+"@example.com", "tag", user))
		}
		return Tally(answers)
	})
	Equal(t, "what each client got", strings.Join(slices.Compact(statuses), " "), "map[201:10]")
	s.DB.Expect("50, 50", "SELECT count(*) FROM counted_tags GROUP BY app_id")
}

const refuseShopsCounts = `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
	CREATE TRIGGER refuse BEFORE INSERT ON tallies FOR EACH ROW WHEN (NEW.app_id = 2) EXECUTE FUNCTION refuse()`

func TestOneLinksTroubleInARushIsNobodyElses(t *testing.T) {
	for name, trouble := range map[string]func(*testing.T, *Site){
		"a refused write": func(_ *testing.T, s *Site) { s.DB.Exec(refuseShopsCounts) },
		"a locked row":    func(t *testing.T, s *Site) { t.Cleanup(s.DB.Hold("SELECT FROM users WHERE app_id = 2 FOR UPDATE")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			apps := []API{s.API, s.API, s.API, s.API, s.API, s.AddApp("shop")}
			var mails []Mail
			for i := range 18 {
				_, mail := s.BeginIn(apps[i%len(apps)], fmt.Sprint(i), fmt.Sprint("p", i, "@example.com"))
				mails = append(mails, mail)
			}
			trouble(t, s)
			inARush(s, len(mails), func(i int) Response { return apps[i%len(apps)].Confirm(mails[i].Token()) })
			s.DB.Expect("15", "SELECT count(*) FROM verifications WHERE status = 'verified' AND email LIKE 'p%'")
		})
	}
}

func TestSeveralNodesKeepToOneClientsBudget(t *testing.T) {
	s := ParallelSite(t)
	nodes := []API{s.API, s.Another().API, s.Another().API}
	answers := AtOnce(150, func(i int) Response {
		return nodes[i%len(nodes)].Create(fmt.Sprint("p", i), fmt.Sprint("p", i, "@example.com"), "client_ip", "203.0.113.7")
	})
	s.DB.Expect("30", "SELECT count(*) FROM outbox_events")
	Equal(t, "the answers", Tally(answers), "map[201:30 202:120]")
}

func TestAuditFindsAClientBeyondItsBudget(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=2")
	for i, client := range []string{"203.0.113.7", "203.0.113.7", "203.0.113.8"} {
		s.Create(fmt.Sprint(i), fmt.Sprint("p", i, "@example.com"), "client_ip", client).Want(201)
	}
	s.Settle()
	s.Command("audit")

	s.DB.Exec("UPDATE sends SET client_hash = 'one client'")
	ran := s.Try("", "audit")
	s.DB.Exec("UPDATE sends SET client_hash = NULL")
	Equal(t, "the status of: "+ran.Stdout, ran.Status, 1)
	Contains(t, ran.Stdout, s.DB.Rows("SELECT command_id FROM verification_resend_receipts ORDER BY created_at DESC LIMIT 1"))
}

func TestACrowdBehindAStuckRequestOfItsClientHoldsUpNobodyElse(t *testing.T) {
	const office = "203.0.113.7"
	s := ParallelSite(t)
	receipt, _ := s.Begin("stuck", ana)
	s.DB.Advance(time.Minute)
	release := s.DB.Hold("SELECT FROM email_verification_tokens FOR UPDATE")

	var requests sync.WaitGroup
	requests.Go(func() { s.Post(receipt.Path()+"/resend", "stuck", Fields{"client_ip": office}) })
	s.DB.Await("1", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
	crowd := make([]Response, 12) // more than the node has connections
	for i := range crowd {
		requests.Go(func() {
			crowd[i] = s.Create(fmt.Sprint("p", i), fmt.Sprint("p", i, "@example.com"), "client_ip", office)
		})
	}
	for i := range 10 {
		s.Create(fmt.Sprint("other", i), fmt.Sprint("other", i, "@example.com")).Want(201)
	}

	// Had the others waited for the crowd's connections, the crowd would have run out of time by now.
	release()
	requests.Wait()
	Equal(t, "the crowd's answers", Tally(crowd), "map[201:12]")
}
