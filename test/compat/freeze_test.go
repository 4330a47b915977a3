//go:build freeze

package compat

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"counterfoil/internal/analytics"
	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

// TestFreeze writes the folder of the release that VERSION names. See make freeze.
func TestFreeze(t *testing.T) {
	dir := filepath.Join("testdata", os.Getenv("VERSION"))
	Check(t, os.Mkdir(dir, 0o755))
	write := func(name string, content []byte) { Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o644)) }

	s := Plan(t, OwnServer(t).Migrated(t))
	s.Start()
	s.Set("cooldown=45s,5m", "product_name=Frozen Ltd", "mail_subject_de=Bitte bestätigen", "return_urls="+returnURL)
	k := kept{SecretKey: s.SecretKey, APIKey: s.Key, Password: Password}

	_, proven := s.Begin("proven", "proven@example.com")
	s.Confirm(proven.Token()).Want(200)
	_, bounced := s.Begin("bounced", "bounced@example.com")
	s.Report(inbox.BounceReport(bounced.Message, "5.1.1", "No such user")).Want(202, "matched=1")
	k.Receipt = s.Post(createPath, storedKey, pendingRequest).Want(201).Body
	k.UsedLink, k.PendingLink = proven.Token(), s.Relay.Await(pendingRequest["email"], 1).Token()
	k.HostedID = path.Base(s.Visitor().SignUp("hosted@example.com").URL.Path)
	k.Code = s.Relay.Await("hosted@example.com", 1).Code
	k.Approval = &keptApproval{
		Receipt: s.Post(createPath, storedKey, approvalRequest).Want(201).Body,
		Code:    s.Relay.Await(approvalRequest["email"], 1).Code,
	}
	s.Settle()

	k.Shop = freezeShop(t, s)

	// With no worker, a mail and a webhook stay in the queue.
	s.Stop(syscall.SIGTERM)
	s.Start("--role=web")
	k.WebhookSecret = s.Command("webhooks", "add", "https://app.example.com/webhook")
	s.Create("queued", "queued@example.com", "locale", "de").Want(201)
	s.Create("erased", "bounced@example.com").Want(202)
	s.Call("DELETE", "/v1/users/erased", "").Want(204)
	s.Stop(syscall.SIGTERM)

	s.DB.Exec("UPDATE river_job SET attempted_by = NULL") // it names the host
	k.At = time.Now().UTC()
	// Without comments, and without the backslash commands that only a recent psql knows.
	write("dump.sql", regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|)\n`).ReplaceAll([]byte(s.DB.Dump("--no-owner")), nil))

	Check(t, analytics.Update(t.Context(), s.DB.DB))
	const funnel = `SELECT jsonb_object_agg(label, total)
		FROM (SELECT label, sum(total) AS total FROM daily_counts WHERE metric = 'funnel' GROUP BY label) steps`
	Check(t, s.DB.Pool.QueryRow(t.Context(), funnel).Scan(&k.Funnel))
	write("kept.json", append(Must(json.MarshalIndent(k, "", "  "))(t), '\n'))
	write("openapi.yaml", Must(os.ReadFile(Root()+"/web/api/openapi.yaml"))(t))
}

// freezeShop adds a second app with a pending verification, and enrols an operator.
func freezeShop(t *testing.T, s *Site) *keptShop {
	shop := addShop(t, s)
	_, mail := s.BeginIn(shop, "pending", "shopper@example.com", "locale", "sw", "tag", "frozen")

	enrolment := s.Operator("support").Open("/admin/second-factor")
	authenticator := enrolment.Link("otpauth://")
	enrolment.Submit("/admin/second-factor", "current", Password, "code", s.DB.Authenticator(authenticator).Code(0)).Says(200, "is on")
	return &keptShop{APIKey: shop.Key, PendingLink: mail.Token(), Authenticator: authenticator}
}
