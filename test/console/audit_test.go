package console

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// consoleAudit leaves out the rows that every test's database begins with.
const consoleAudit = "SELECT actor, action, times FROM audit_log WHERE actor <> 'command line' ORDER BY created_at"

func TestAuditLogHasSignInsViewsAndTheAPIsActs(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("customer-1", ana)
	s.Visitor().SignIn("support@example.com", "wrong")
	s.Visitor().SignIn(ana, "typed into the wrong form")
	Find(s.Operator("support"), ana)
	s.Read("/v1/diagnosis?q=" + ana).Want(200)
	for range 2 {
		s.Call("DELETE", "/v1/users/customer-1", "").Want(204)
	}

	key := "API key tests (…" + s.Key[len(s.Key)-4:] + ")"
	s.DB.Expect("support@example.com sign_in_failed 1, unknown sign_in_failed 1, support@example.com sign_in 1, "+
		"support@example.com person_view 1, "+key+" diagnosis 1, "+key+" erase 1", consoleAudit)
	for _, action := range []string{"sign_in_failed", "sign_in", "person_view", "diagnosis", "erase"} {
		Contains(t, s.Output(), `"action":"`+action+`"`)
	}
	Lacks(t, s.Output()+s.DB.Dump(), ana, "customer-1")
}

func TestARefusedActIsNotInTheLog(t *testing.T) {
	s := ParallelSite(t)
	s.Operator("owner").Open("/admin/operators").Submit("/role", "operator", "owner@example.com", "role", "support").Says(409, "last owner")
	Lacks(t, s.Output(), "operator_role")
}

func TestFailuresAndViewsDoNotGrowTheAuditLogWithoutBound(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = date_trunc('hour', now()) - now()")
	s.Begin("1", ana)
	agent := s.Operator("support")
	for i := range 60 {
		Find(agent, ana).Says(200)
		s.Read(fmt.Sprint("/v1/diagnosis?q=nobody-", i)).Want(200)
		s.Visitor().SignIn(fmt.Sprint("guess", i, "@example.com"), "wrong")
	}
	const counted = "SELECT action, count(*), sum(times) FROM audit_log WHERE actor <> 'command line' GROUP BY 1 ORDER BY 1"
	s.DB.Expect("diagnosis 1 60, person_view 1 60, sign_in 1 1, sign_in_failed 2 60", counted)
	Lacks(t, Find(agent, ana).Text(), "viewed")

	s.DB.Advance(91 * 24 * time.Hour)
	s.Command("prune")
	s.DB.Expect("sign_in 1 1", counted)
}

func TestAnExportIsAuditedWithItsFilterAndItsRows(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	s.Begin("2", "bo@example.com")
	s.Operator("support").Open("/admin/receipts.csv?state=sent&from=2020-01-01&zone=Asia/Tokyo&address=" + url.QueryEscape("Ana <"+ana+">")).Want(200)

	s.DB.Expect("receipts with address a…@…, from 2020-01-01, state sent, zone Asia/Tokyo: 1 row",
		"SELECT subject FROM audit_log WHERE action = 'receipts_export'")
	Contains(t, s.Output(), ": 1 row")
}

func TestAuditLogIsFilteredAndExported(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Command("webhooks", "add", app.URL+"/hooks/a-secret-path?token=secret")
	s.Operator("support").Open("/admin/blocks").Submit("/admin/blocks", "email", ana, "reason", "=1+1")
	owner := s.Operator("owner")

	Lacks(t, owner.Open("/admin/audit").Says(200, app.URL+"/…", "=1+1").Text(), "secret", "webhook_add")
	Lacks(t, owner.Open("/admin/audit?actor=Support@example.com").Says(200, "=1+1").Text(), app.URL)
	owner.Open("/admin/audit?to=2001-01-01").Says(200, "Nothing here")
	owner.Open("/admin/audit?action=dance").Says(422, "no action")

	export := owner.Open(owner.Open("/admin/audit?action=block").Link(".csv"))
	records := Must(csv.NewReader(strings.NewReader(export.Body)).ReadAll())(t)
	Equal(t, "the header", strings.Join(records[0], " "), "created_at actor action subject reason times person_id")
	Equal(t, "the rows", fmt.Sprint(len(records)-1, records[1][1:6]), "1 [support@example.com block an address '=1+1 1]")
	s.DB.Expect("audit log with action block: 1 row", "SELECT subject FROM audit_log WHERE action = 'audit_export'")
}
