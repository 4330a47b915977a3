package analytics

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/analytics"
	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestEachUnverifiedPersonIsUnderWhatHappenedLast(t *testing.T) {
	s := ParallelSite(t)
	begin := func(name string) (Response, Mail) { return s.Begin(name, name+"@example.com") }
	silent, _ := begin("silent")
	s.Create("suppressed", "silent@example.com").Want(202)
	_, mail := begin("bounced")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	_, mail = begin("declined")
	Decline(s, mail)
	_, mail = begin("opened")
	s.Visitor().Open(mail.Link)
	receipt, mail := begin("guessed")
	s.Visitor().Open(mail.Link)
	s.ConfirmCode(receipt, OtherThan(mail.Code))
	_, mail = begin("verified")
	s.Confirm(mail.Token()).Want(200)
	s.Settle()

	product := s.Operator("product")
	Equal(t, "the losses while links work", CountsOf(t, product, "lost"), "bounced 1, declined 1, no_mail 1")
	product.Open("/admin").Says(200, "their link still works. 3 50%")

	s.DB.Advance(Day + time.Minute)
	s.DB.Await("6", "SELECT count(*) FROM counted_people WHERE drop_off <> ''")
	Equal(t, "the losses afterwards", CountsOf(t, product, "lost"), "bounced 1, code_tried 1, declined 1, no_mail 1, opened 1, unopened 1")
	Lacks(t, product.Open("/admin").Text(), "Still within")

	s.Resend(silent).Want(202, "decision=sent")
	product.Open("/admin").Says(200, "their link still works. 1 17%")
	s.Confirm(s.Relay.Await("silent@example.com", 2).Token()).Want(200)
	s.Call("DELETE", "/v1/users/opened", "").Want(204)
	Equal(t, "the losses after a proof and an erasure", CountsOf(t, product, "lost"), "bounced 1, code_tried 1, declined 1, no_mail 1, opened 1")
	Lacks(t, product.Open("/admin/counts.csv").Body, "@", "silent")
}

func TestAPersonCountsOnceThroughACorrectedTypo(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor("Accept-Language", "de").SignUp("ana@example.org")
	s.Report(inbox.BounceReport(s.Relay.Await("ana@example.org", 1).Message, "5.1.1", "User unknown"))
	page = page.Submit("/correct", "email", "ana@gmail.com")
	product := s.Operator("product")
	Equal(t, "the losses", CountsOf(t, product, "lost"), "")

	page.Submit("/code", "code", s.Relay.Await("ana@gmail.com", 1).Code)

	s.DB.Expect("cancelled -, verified code", Statuses)
	for metric, want := range map[string]string{
		"started_by_language": "de 1", "verified_by_language": "de 1", "started_by_provider": "gmail.com 1", "lost": "",
	} {
		Equal(t, metric, CountsOf(t, product, metric), want)
	}
}

func TestTagsAreBoundedAndStayText(t *testing.T) {
	s := ParallelSite(t)
	s.Create("a", "a@example.com", "tag", "=1+1").Want(201)
	s.Create("b", "b@example.com", "tag", " <b>Café</b> ").Want(201)
	s.Create("c", "c@example.com", "tag", "<b>Cafe\u0301</b>").Want(201)
	s.Create("d", "d@example.com", "tag", "for "+ana).Want(422, "code=invalid_field")
	s.Create("d", "d@example.com", "tag", strings.Repeat("x", 41)).Want(422, "code=invalid_field")
	s.Create("e", "e@example.com").Want(201)
	product := s.Operator("product")
	Equal(t, "the tags", CountsOf(t, product, "started_by_tag"), "'=1+1 1, <b>Café</b> 2")
	product.Open("/admin").Says(200, "<b>Café</b> 0% 0 of 2 0–66%", "(no tag) 0% 0 of 1")

	AtOnce(analytics.MaxTags+10, func(n int) Response {
		return s.Create(strconv.Itoa(n), fmt.Sprintf("p%d@example.com", n), "tag", fmt.Sprint("order ", n)).Want(201)
	})

	Contains(t, CountsOf(t, product, "started_by_tag"), "(other tags) 12,")
	s.DB.Expect("50", "SELECT count(DISTINCT label) FROM daily_counts WHERE metric = 'started_by_tag' AND label <> '(other tags)'")
}

func TestARequestWaitsForNoCount(t *testing.T) {
	s := ParallelSite(t)
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(3, hashtext('tags')); LOCK daily_counts, counted_people IN EXCLUSIVE MODE")

	s.Create("a", "a@example.com", "tag", "order 1").Want(201)
	s.Confirm(s.Relay.Await("a@example.com", 1).Token()).Want(200)

	product := s.Operator("product")
	readers := make(chan []string, 1)
	go func() { readers <- AtOnce(10, func(int) string { return CountsOf(t, product, "verified_by_tag") }) }()
	for len(readers) == 0 {
		// The job and one reader wait in the database. The other readers must leave the connections to the requests.
		s.DB.Expect("t", "SELECT ("+WaitingForLocks+") <= 2")
		time.Sleep(25 * time.Millisecond)
	}
	Equal(t, "the tags while nothing can be counted", strings.Join(<-readers, ""), "")
	release()
	Equal(t, "the tags afterwards", CountsOf(t, product, "verified_by_tag"), "order 1 1")
}

func TestOnceTheTagsAreFullAKnownOneIsStillCounted(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec(`INSERT INTO daily_counts (app_id, day, metric, label, total)
		SELECT 1, (now() AT TIME ZONE 'UTC')::date, 'started_by_tag', n, 1 FROM generate_series(1, $1) n`, analytics.MaxTags)
	s.Create("a", "a@example.com", "tag", "order 1").Want(201)
	s.Create("b", "b@example.com", "tag", "7").Want(201)
	Contains(t, CountsOf(t, s.Operator("product"), "started_by_tag"), "(other tags) 1,", " 7 2,")
}

func TestATagIsPartOfItsRequest(t *testing.T) {
	s := ParallelSite(t)
	s.Post(CreatePath, "k", Fields{"user_id": "1", "email": ana, "tag": "spring"}).Want(201)
	s.Post(CreatePath, "k", Fields{"user_id": "1", "email": ana, "tag": "spring"}).Want(200)
	s.Post(CreatePath, "k", Fields{"user_id": "1", "email": ana, "tag": "autumn"}).Want(409, "code=key_conflict")
}

func TestTheWaitingPageLinksToALargeProvidersMailbox(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp("Ana+shop@gmail.com")
	s.Settle()
	Equal(t, "the link", page.Reload().LinkNamed("Open Gmail"),
		"https://mail.google.com/mail/u/?authuser=Ana%40gmail.com#search/from%3Averify%40example.com+in%3Aanywhere")

	other := s.Visitor().SignUp("ana@notgmail.com")
	s.Settle()
	Lacks(t, other.Reload().Body, `id="webmail"`)
}

func TestSomeoneWhoConfirmsTheirSignupIsNotLostToTheAPI(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp(ana)
	signup := s.Relay.Await(ana, 1)
	s.DB.Advance(5 * time.Minute)
	s.Begin(s.DB.Rows("SELECT external_id FROM users"), ana)
	s.Visitor().Follow(signup)
	s.Begin("silent", "bo@example.com")

	s.DB.Advance(Day + time.Minute)

	s.DB.Await("unopened", "SELECT p.drop_off FROM counted_people p JOIN users u ON u.id = p.user_id WHERE u.external_id = 'silent'")
	Equal(t, "the losses", CountsOf(t, s.Operator("product"), "lost"), "unopened 1")
}

func TestPruningAheadOfTheSweepStillCountsTheLost(t *testing.T) {
	s := ParallelSite(t)
	s.Set("retention=7d")
	s.Begin("1", ana)
	s.Settle()
	s.Stop(syscall.SIGTERM)
	s.DB.Advance(9 * Day)

	s.Command("prune")

	s.DB.Expect("0", "SELECT count(*) FROM users")
	s.Start()
	Equal(t, "the losses", CountsOf(t, s.Operator("product"), "lost"), "unopened 1")
}

func TestPruningWaitsForTheSweepAndPassesOverNobody(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Settle()
	s.AwaitFirstPruning()
	// This stands for a step of the sweep, which holds the app's lock and the user's. The node's next sweep must wait for it too.
	release := s.DB.Hold("SELECT pg_advisory_xact_lock(6, app_id), pg_advisory_xact_lock(1, uuid_hash(id)) FROM users")
	s.DB.Advance(100 * Day)
	s.DB.Await("1", WaitingForLocks)

	prune := Spawn(t, Binary(t), s.Variables, "prune")
	s.DB.Await("2", WaitingForLocks)
	release()

	Equal(t, "how prune ended", prune.Wait(), 0)
	s.DB.Expect("0", "SELECT count(*) FROM users")
}
