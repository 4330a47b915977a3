package compat

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/analytics"
	"counterfoil/internal/dev/clock"
	. "counterfoil/test/bed"
)

// kept is what people held outside the database when it was dumped. The secrets open that dump only.
type kept struct {
	At                                         time.Time
	SecretKey, APIKey, Password, WebhookSecret string
	Receipt, PendingLink, UsedLink             string
	HostedID, Code                             string
	// Shop is nil for 0.1.0, which had one app.
	Shop *keptShop `json:",omitempty"`
	// Approval is nil before 0.3.0, which added purposes.
	Approval *keptApproval `json:",omitempty"`
	// Funnel has the overview's totals by step, once the release had counted all that is in the dump. It is nil before 0.3.0.
	Funnel map[string]int `json:",omitempty"`
}

// keptApproval is the answer to approvalRequest, and the code that its mail had.
type keptApproval struct{ Receipt, Code string }

// keptShop is what a second app's people held, and an operator with a second factor.
type keptShop struct{ APIKey, PendingLink, Authenticator string }

const (
	createPath = "/v1/email-verifications"
	shopStyle  = ".card { border-radius: 0 }"
	storedKey  = "stored-key"
	returnURL  = "https://app.example.com/verified"
)

var pendingRequest = Fields{"user_id": "pending", "email": "Pending@example.com", "return_url": returnURL, "state": "s"}

var approvalRequest = Fields{
	"user_id": "approver", "email": "approver@example.com",
	"purpose": "approve", "context": "delete:17", "description": "Delete project 17", "methods": "code",
}

// restore is load, followed by the migration.
func restore(t *testing.T, dir string) (*Site, kept) {
	s, k := load(t, dir)
	s.Command("migrate")
	return s, k
}

// load reads a release's dump into a database, and sets its clock back to when the dump was made.
func load(t *testing.T, dir string) (*Site, kept) {
	var k kept
	Check(t, json.Unmarshal(Must(os.ReadFile(filepath.Join(dir, "kept.json")))(t), &k))
	db := DatabaseFromDump(t, filepath.Join(dir, "dump.sql"))
	Check(t, clock.Install(t.Context(), db.Pool))
	db.Advance(time.Until(k.At))
	db.URL, db.APIKey = db.URL+"&search_path="+clock.SearchPath, k.APIKey
	return Plan(t, db, "COUNTERFOIL_SECRET_KEYS="+k.SecretKey), k
}

func TestWhatAReleaseStoredStillWorks(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		s, k := restore(t, dir)
		s.Start("--role=web")
		Contains(t, s.Command("settings", "show"), "# version 2\n", "cooldown=45s,5m\n", "product_name=Frozen Ltd\n")

		s.DB.Expect(s.DB.Rows("SELECT count(*) FROM outbox_events WHERE state IN ('accepted', 'delivered', 'bounced')"),
			"SELECT sum(total) FROM daily_counts WHERE metric = 'mails'")

		Equal(t, "the stored key's answer", s.Post(createPath, storedKey, pendingRequest).Want(200).Body, k.Receipt)
		s.Create("pending", "pending@example.com").Want(202, "reason=cooldown")
		s.Create("another", "bounced@example.com").Want(202, "reason=blocked")
		s.Create("proven", "proven@example.com").Want(202, "reason=already_verified")
		s.Confirm(k.UsedLink).Want(410, "code=token_used")
		s.Confirm(k.PendingLink).Want(200, "user_id=pending", "email=Pending@example.com")
		s.Post(createPath+"/confirm", "", Fields{"verification_id": k.HostedID, "code": k.Code}).Want(200, "origin=hosted")

		owner := s.Visitor()
		owner.SignIn("owner@example.com", k.Password).Says(200, "People started")
		owner.Open("/admin/search?q=bounced").Says(200, "No such user")
	})
}

func TestWhatAReleaseQueuedStillLeaves(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		s, k := restore(t, dir)
		verifier, posted := Must(standardwebhooks.NewWebhook(k.WebhookSecret))(t), make(chan string, 10)
		app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); verifier.Verify(body, r.Header) == nil {
				posted <- string(body)
			}
		}))
		defer app.Close()
		s.DB.Exec("UPDATE webhook_endpoints SET url = $1", app.URL)
		s.Start()

		s.Settle()
		s.DB.Await("user.erased delivered", "SELECT type, state FROM webhook_messages")
		Equal(t, "signed webhooks", len(posted), 1)
		Contains(t, <-posted, `"user_id":"erased"`)
		mail := s.Relay.Await("queued@example.com", 1)
		Equal(t, "the subject", mail.Subject, "Bitte bestätigen")
		s.Confirm(mail.Token()).Want(200, "user_id=queued")
	})
}

func TestWhatASecondAppStoredStillWorks(t *testing.T) {
	t.Parallel()
	checked := 0
	eachRelease(t, func(t *testing.T, dir string) {
		s, k := restore(t, dir)
		if k.Shop == nil {
			return
		}
		checked++
		s.DB.Exec("DELETE FROM webhook_endpoints") // its URL is no server of ours
		s.Start()
		Contains(t, s.Command("experiments", "show", "--app", "shop"), "cooldown")
		Equal(t, "the style sheet", s.Visitor().Open("/theme.css?app=shop").Body, shopStyle)

		s.DB.Advance(2 * time.Hour)
		reminder := s.Relay.Await("shopper@example.com", 1)
		Equal(t, "the reminder's subject", reminder.Subject, "Kumbusho la Shop")
		Contains(t, reminder.HTML, "Own layout", "Shop Ltd")
		s.Confirm(k.Shop.PendingLink).Want(400, "code=invalid_token")
		NewAPI(t, s.URL, k.Shop.APIKey).Confirm(k.Shop.PendingLink).Want(200, "email=shopper@example.com")

		askedForCode := s.Visitor().SignIn("support@example.com", k.Password)
		// The test's own connections are older than the moved clock, and must name it.
		var now time.Time
		Check(t, s.DB.Pool.QueryRow(t.Context(), "SELECT clock.statement_timestamp()").Scan(&now))
		askedForCode.Submit("/admin/login/code", "code", s.DB.Authenticator(k.Shop.Authenticator).CodeAt(now)).Says(200, "People started")
	})
	Equal(t, "some release has a second app", checked > 0, true)
}

func TestAStoredApprovalKeepsItsPurposeAndContext(t *testing.T) {
	t.Parallel()
	checked := 0
	eachRelease(t, func(t *testing.T, dir string) {
		s, k := restore(t, dir)
		if k.Approval == nil {
			return
		}
		checked++
		s.Start("--role=web")
		receipt := s.Post(createPath, storedKey, approvalRequest).Want(200)
		Equal(t, "the stored key's answer", receipt.Body, k.Approval.Receipt)
		s.ConfirmCode(receipt, k.Approval.Code, "purpose", "approve", "context", "delete:18").Want(400, "code=invalid_token")
		s.ConfirmCode(receipt, k.Approval.Code, "purpose", "approve", "context", "delete:17").Want(200, "context=delete:17")
		s.Read(receipt.Path()).Want(200, "description=Delete project 17")
	})
	Equal(t, "some release has an approval", checked > 0, true)
}

func TestTheOverviewGoesOnFromWhatAReleaseCounted(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		const funnel = "SELECT label, sum(total) FROM %s WHERE metric = 'funnel' GROUP BY label ORDER BY label"
		s, k := load(t, dir)
		if k.Funnel == nil { // these releases kept what they had not yet added up in the table tallies
			s.DB.Exec("CREATE TABLE expected AS SELECT metric, label, total FROM daily_counts UNION ALL SELECT metric, label, 1 FROM tallies")
		} else {
			s.DB.Exec("CREATE TABLE expected AS SELECT 'funnel' AS metric, key AS label, value::bigint AS total FROM jsonb_each($1)", k.Funnel)
		}
		s.Command("migrate")
		s.Start("--role=web")
		Check(t, analytics.Update(t.Context(), s.DB.DB))
		s.DB.Expect(s.DB.Rows(fmt.Sprintf(funnel, "expected")), fmt.Sprintf(funnel, "daily_counts"))

		s.Confirm(k.PendingLink).Want(200)
		s.Create("proven", "proven@example.com").Want(202, "reason=already_verified")
		s.Create("proven", "changed@example.com").Want(201)
		Check(t, analytics.Update(t.Context(), s.DB.DB))

		s.DB.Exec("INSERT INTO expected VALUES ('funnel', 'verified', 1)")
		s.DB.Expect(s.DB.Rows(fmt.Sprintf(funnel, "expected")), fmt.Sprintf(funnel, "daily_counts"))
		s.DB.Expect("", "SELECT metric, label FROM daily_counts WHERE total < 0")
	})
}
