package api

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

// sizesOf counts the records in each of an export's lists.
func sizesOf(t *testing.T, export string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	Check(t, json.Unmarshal([]byte(export), &fields))
	var sizes []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var records []json.RawMessage
		if json.Unmarshal(fields[name], &records) == nil && len(records) > 0 {
			sizes = append(sizes, fmt.Sprint(name, "=", len(records)))
		}
	}
	return strings.Join(sizes, " ")
}

func TestExportHasAllOfAPersonAndNoSecretOrStranger(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=https://app.example/done")
	s.Command("webhooks", "add", NewReceiver(t).URL)
	s.Begin("stranger", "ana@gmial.com")
	s.DB.Advance(Day)

	browser := s.Visitor()
	waiting := browser.SignUpFrom("return_url=https://app.example/done&state=nonce-of-a-browser", "ana@gmial.com").Submit("/correct", "email", ana)
	mail := s.Relay.Await(ana, 1)
	waiting.Submit("/code", "code", OtherThan(mail.Code))
	result := browser.Follow(mail).URL.Query().Get("result")
	user := s.Post("/v1/results/redeem", "", Fields{"result": result}).Get("user_id")
	fields := Fields{"user_id": user, "email": "new@example.com", "state": `"quoted"`}
	s.Post(CreatePath, "k", fields).Want(201)
	s.Post(CreatePath, "k", fields).Want(200)
	changed := s.Relay.Await("new@example.com", 1)
	s.Settle()
	id, _, _ := strings.Cut(strings.Trim(changed.MessageID, "<>"), "@")
	s.Report(inbox.BounceReport(changed.Message, "5.1.1", "User unknown, for "+id))

	export := s.Read("/v1/users/"+user+"/export").Want(200, "user_id="+user)
	attempts := s.DB.Rows("SELECT count(*) - 1 FROM delivery_attempts") // the mistyped mail may have been withdrawn in time
	Equal(t, "the records", sizesOf(t, export.Body), "blocks=1 delivery_attempts="+attempts+" delivery_reports=1 mails=3 "+
		"receipts=3 retries=1 signup_guesses=1 token_uses=3 tokens=3 users=2 verifications=3 webhooks=2")
	Contains(t, export.Body, "ana@gmial.com", `\"quoted\"`, "User unknown", `"loss"`, `"reminded"`, `"is_change"`, `"is_reminder"`, "no_such_mailbox")
	Lacks(t, export.Body, "stranger", "nonce-of-a-browser", result, mail.Token(), changed.Token(), `"`+changed.Code, id, `\\x`)
	Lacks(t, export.Body, strings.Split(s.DB.Rows("SELECT id FROM email_verification_tokens"), ", ")...)

	agent := s.Operator("support")
	file := agent.Open(agent.Open("/admin/search?q=" + user).LinkNamed("Export all their records"))
	Contains(t, file.Header.Get("Content-Disposition"), "attachment")
	Contains(t, sizesOf(t, file.Body), "operator_actions=2", "users=2 verifications=3")
	s.DB.Expect("API key tests t, support@example.com t",
		"SELECT split_part(actor, ' (', 1), user_id IS NOT NULL FROM audit_log WHERE action = 'person_export' ORDER BY created_at")
	s.Read("/v1/users/nobody/export").Want(404)
}

// A table that gains rows about people must be added to the export, or here with the reason.
func TestExportReadsEveryTableOfPeople(t *testing.T) {
	s := ParallelPlan(t)
	onlySecrets := []string{"results", "browser_proofs"}
	aboutTheRelay := []string{"refusals"}
	onlyIDsOfExportedRows := []string{"ledger_changes"}
	repeatsExportedMails := []string{"sends"} // under keyed hashes, for the limits
	query := string(Must(os.ReadFile(Root() + "/queries/reports/export.sql"))(t))
	tables := s.DB.Rows(`SELECT DISTINCT table_name FROM information_schema.columns
		WHERE table_schema = 'public' AND column_name IN ('user_id', 'verification_id', 'command_id', 'outbox_event_id')`)
	for table := range strings.SplitSeq(tables, ", ") {
		if !slices.Contains(slices.Concat(onlySecrets, aboutTheRelay, onlyIDsOfExportedRows, repeatsExportedMails), table) {
			Contains(t, query, " "+table+" ")
		}
	}
}

func TestALongHistoryIsExportedWholeToSeveralReaders(t *testing.T) {
	s := ParallelSite(t)
	receipt, _ := s.Begin("1", ana)
	s.DB.AddHistory(receipt.Get("verification_id"), 500)
	for _, export := range AtOnce(3, func(int) Response { return s.Read("/v1/users/1/export") }) {
		Contains(t, sizesOf(t, export.Want(200).Body), "receipts=1001 retries=500 token_uses=500 tokens=1 users=1 verifications=501")
	}
}

func TestAnExportThatTheDatabaseFailsIsA503AndNoAct(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	release := s.DB.Hold("LOCK delivery_reports")
	answers := make(chan Response, 1)
	go func() {
		answer, _ := s.Attempt("GET", "/v1/users/1/export", "")
		answers <- answer
	}()
	const waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%PersonExport%'"
	s.DB.Await("1", "SELECT count(*) "+waiting)
	s.DB.Exec("SELECT pg_terminate_backend(pid) " + waiting)
	Equal(t, "the status", (<-answers).Status, 503)
	release()
	s.DB.Expect("0", "SELECT count(*) FROM audit_log WHERE action = 'person_export'")
}

func TestAReaderWhoStopsHoldsUpNoOtherExport(t *testing.T) {
	s := ParallelSite(t)
	receipt, _ := s.Begin("1", ana)
	s.Begin("2", "bo@example.com")
	s.DB.AddHistory(receipt.Get("verification_id"), 8000) // more than the sockets hold
	request := Must(http.NewRequestWithContext(t.Context(), "GET", s.URL+"/v1/users/1/export", nil))(t)
	request.Header.Set("Authorization", "Bearer "+s.Key)
	stalled, err := http.DefaultClient.Do(request)
	Check(t, err)
	defer stalled.Body.Close()

	s.Read("/v1/users/2/export").Want(200)
	_, err = io.ReadAll(stalled.Body)
	Equal(t, "whether the stalled one was broken off", err != nil, true)
}
