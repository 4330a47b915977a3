package console

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/analytics"
	. "counterfoil/test/bed"
)

func TestSearchFindsAPersonByAnythingTheyCanQuote(t *testing.T) {
	s := ParallelSite(t)
	receipt := s.Post(CreatePath, "order-77", Fields{"user_id": "Kunde 42", "email": "Ana+shop@bücher.example"})
	s.Begin("other", "bo@example.com")
	reference := regexp.MustCompile(`Reference (\S+)`).FindStringSubmatch(s.Visitor().Open(receipt.Get("page_url")).Text())[1]
	agent := s.Operator("support")
	for _, query := range []string{
		" ana+SHOP@Bücher.example\u200b", "Ana <ana+shop@xn--bcher-kva.example>", "mailto:ana+shop@bücher.example", "“ana+shop@bücher.example”.",
		"Kunde 42", "order-77", reference, strings.ToLower(strings.ReplaceAll(reference, "-", " ")), "Reference " + reference,
		receipt.Header.Get("X-Request-Id"), receipt.Get("command_id"), receipt.Get("outbox_event_id"), receipt.Get("page_url"),
	} {
		Find(agent, query).Says(200, "Ana+shop@bücher.example", "Timeline")
	}
	for _, typo := range []string{"ob@example.com", "bo@exampel.con", "bo@elsewhere.org", "bo"} {
		Lacks(t, Find(agent, typo).Says(200, "No exact match", "bo@example.com").Text(), "Ana+shop")
	}
	Find(agent, "zed@nowhere.example").Says(200, "Nobody matches")
}

func TestOperatorActionsNeedAReasonHappenOnceAndAreAudited(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL)
	receipt, mail := s.Begin("1", ana)
	owner := s.Operator("owner")
	page := Find(owner, ana)
	for _, action := range []string{"/resend", "/revoke", "/verify", "/erase"} {
		page.Submit(action, "reason", "  ").Says(422, "Give a reason")
	}
	page.Submit("/resend", "reason", "try").Says(200, "No mail was sent, as the cooldown")
	page = page.Reload()
	for range 2 {
		page.Submit("/resend", "reason", "on the phone", "override", "true").Says(200, "The cooldown was overridden")
	}
	s.Settle()
	for range 2 {
		page.Submit("/revoke", "reason", "leaked").Says(200, "Its link was revoked")
	}
	s.Confirm(mail.Token()).Want(410, "code=token_revoked")
	page.Submit("/verify", "reason", "saw the passport").Says(200, "(manual)")

	s.DB.Expect("api_create sent f, console suppressed f, console sent t",
		"SELECT entry_point, decision, cooldown_overridden FROM verification_resend_receipts ORDER BY created_at")
	s.DB.Expect("resend try, resend_override on the phone, revoke leaked, verify_manual saw the passport",
		"SELECT action, reason FROM audit_log WHERE actor = 'owner@example.com' AND action NOT IN ('sign_in', 'person_view') ORDER BY created_at")
	s.Read(receipt.Path()).Want(200, "method=manual")
	Equal(t, "the webhook's method", string(app.Await(1).Event.Data.Method), "manual")
	owner.Open("/admin/tokens").Says(200, "manual")
	owner.Open("/admin/audit").Says(200, "saw the passport")
}

func TestListsFilterAndPageWithoutGapsOrRepeats(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = timestamptz '2030-05-01 23:30Z' - now()")
	receipt, mail := s.Begin("1", ana)
	for i := range 110 {
		s.Post(receipt.Path()+"/resend", fmt.Sprintf("press-%03d", i), nil)
	}
	s.Confirm(mail.Token())
	s.DB.Advance(48 * time.Hour)
	s.Begin("2", "bo@example.com")
	agent := s.Operator("support")

	for _, list := range []string{"/admin/receipts?state=suppressed&reason=cooldown", "/admin/commands?state=completed&address=ANA@example.com"} {
		next, pages := 109, 0
		for link := list; link != ""; pages++ {
			page := agent.Open(link).Says(200, ana)
			Lacks(t, page.Text(), "bo@example.com")
			for _, key := range regexp.MustCompile(`press-\d+`).FindAllString(page.Text(), -1) {
				Equal(t, "the next row", key, fmt.Sprintf("press-%03d", next))
				next--
			}
			link = page.Link("before=")
		}
		Equal(t, "rows left, and pages", fmt.Sprint(next+1, pages), "0 3")
	}
	Lacks(t, agent.Open("/admin/tokens?state=live").Says(200, "bo@example.com").Text(), ana)
	Lacks(t, agent.Open("/admin/tokens?state=consumed").Says(200, ana).Text(), "bo@example.com")

	const oneDay = "/admin/tokens?from=2030-05-02&to=2030-05-02"
	agent.Open(oneDay).Says(200, "Nothing here")
	agent.Headers = []string{"Cookie", "counterfoil_zone=Asia/Tokyo"}
	Lacks(t, agent.Open(oneDay).Says(200, ana, "2 May 2030 08:30", "Asia/Tokyo").Text(), "bo@example.com")
	Contains(t, agent.Open("/admin/receipts?from=02/05/2030&address=a@b.example").Says(422, "year-month-day").Body, `value="a@b.example"`)

	s.DB.Exec(`WITH copies AS (
		INSERT INTO verification_commands
		SELECT gen_random_uuid(), user_id, idempotency_key || n, fingerprint, status, response, response_code, correlation_id, created_at, app_id
		FROM verification_commands, generate_series(10, 29) n WHERE status = 'completed' RETURNING *
	)
	INSERT INTO verification_resend_receipts
	SELECT id, user_id, idempotency_key, $1, 'page', 'suppressed', 'cooldown', false, created_at, created_at, NULL, NULL, NULL, 1, created_at FROM copies`,
		receipt.Get("verification_id"))
	keys := map[string]bool{}
	for _, record := range Must(csv.NewReader(strings.NewReader(agent.Open("/admin/receipts.csv?reason=cooldown").Body)).ReadAll())(t)[1:] {
		Equal(t, "exported twice", keys[record[13]], false)
		keys[record[13]] = true
	}
	Equal(t, "exported rows, many of one instant", len(keys), 110*21)
	s.DB.Exec("DELETE FROM verification_commands WHERE length(idempotency_key) = 11")
}

func TestUsersTextStaysText(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t, 500)
	const markup, formula = `"'><img src=x id=pwned>{{.Product}}`, `=cmd|'/c calc'!A1`
	s.Command("webhooks", "add", app.URL+"/?x=<img>")
	s.Command("api-keys", "create", markup)
	s.Command("settings", "set", "product_name="+markup, "mail_subject_en="+markup, "mail_opening_en="+markup, "--note", markup)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if to == ana {
			return nil
		}
		return Reply(550, smtp.EnhancedCode{5, 1, 1}, markup)
	}})
	receipt := s.Post(CreatePath, markup, Fields{"user_id": markup, "email": "=1+1&'@example.com"}).Want(201)
	s.Post(CreatePath, "@SUM(1);-2", Fields{"user_id": formula, "email": ana}).Want(201)
	s.Settle()
	owner := s.Operator("owner")
	person := Find(owner, markup).Submit("/revoke", "reason", markup)
	Equal(t, "key, reply, reason and id", strings.Count(person.Text(), markup), 4)

	pages := []Page{person, s.Visitor().Open(receipt.Get("page_url")), s.Visitor().SignUp(markup), Find(owner, markup+"?"), owner.Open(person.Link("/mails/"))}
	for _, path := range []string{
		"receipts", "commands", "tokens", "blocks", "audit", "api-keys", "webhooks",
		"settings/history", "settings/branding", "receipts?address=" + url.QueryEscape(markup),
	} {
		pages = append(pages, owner.Open("/admin/"+path))
	}
	for _, page := range pages {
		Lacks(t, page.Body, "<img src=x", "<img>")
	}
	mail := s.Relay.Await(ana, 1)
	Equal(t, "the subject", mail.Subject, markup)
	Contains(t, mail.Text, markup)
	Lacks(t, mail.HTML, "<img")

	records := Must(csv.NewReader(strings.NewReader(owner.Open("/admin/receipts.csv").Body)).ReadAll())(t)
	Equal(t, "the cells", fmt.Sprint(records[1][2], " ", records[1][13], " ", records[2][1]), "'"+formula+" '@SUM(1);'-2 '=1+1&'@example.com")
}

func TestOverviewCountsPeopleAndNamesNone(t *testing.T) {
	s := ParallelSite(t)
	product := s.Operator("product")
	product.Open("/admin").Says(200, "Nobody started in this period")
	receipt, mail := s.Begin("1", "ana@gmail.com")
	s.DB.Advance(12 * time.Second)
	s.Resend(receipt)
	s.DB.Advance(time.Minute)
	s.Resend(receipt)
	s.Settle()
	s.ConfirmCode(receipt, mail.Code)
	s.Begin("2", "bo@private.example")
	for range 2 {
		page := product.Open("/admin").Says(200, "Started 2 2 100%", "Mail accepted 2 2 100%", "Verified 1 2 50%", "Mails sent 3", "10s to 20s 1", "60s to 90s 1",
			"cooldown 60s", "gmail.com 100% 1 of 1", "other 0% 0 of 1", "Version 1 The defaults 50% 1 of 2", "code 1 1 100%")
		Lacks(t, page.Body, "ana@", "private.example")
		Check(t, analytics.Update(t.Context(), s.DB.DB))
	}
}

func TestSearchSaysThatAVerificationHasExpired(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.DB.Advance(25 * time.Hour)
	Lacks(t, Find(s.Operator("support"), "anna@example.com").Says(200, "No exact match", "expired").Text(), "pending")
}
