package api

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

type listPage struct {
	Data []struct {
		UserID    string `json:"user_id"`
		CreatedAt string `json:"created_at"`
	}
	NextCursor *string `json:"next_cursor"`
}

// listAll follows the cursors to the end. It returns the users in their order, and the number of pages.
func listAll(t *testing.T, api API, query string) (users []string, pages int) {
	t.Helper()
	for cursor := new(""); cursor != nil; pages++ {
		var page listPage
		Check(t, json.Unmarshal([]byte(api.Read(CreatePath+"?"+query+"&cursor="+*cursor).Want(200).Body), &page))
		for _, row := range page.Data {
			users = append(users, row.UserID)
		}
		cursor = page.NextCursor
	}
	return users, pages
}

func TestListFilters(t *testing.T) {
	s := ParallelSite(t)
	s.Loose = true
	s.Begin("expired", "a@example.com")
	s.DB.Advance(25 * time.Hour)
	_, mail := s.Begin("verified", "b+x@example.com")
	s.Confirm(mail.Token())
	receipt, _ := s.Begin("cancelled", "c@example.com")
	middle := Must(time.Parse(time.RFC3339, s.Post(receipt.Path()+"/cancel", "", nil).Want(200, "cancel_cause=api").Get("created_at")))(t)
	_, mail = s.Begin("bounced", "d@example.com")
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	s.Create("unmailed", "d@example.com").Want(202)

	inBerlin := middle.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano)
	for query, want := range map[string]string{
		"":                                     "unmailed bounced cancelled verified expired",
		"status=pending":                       "unmailed bounced",
		"status=+Expired":                      "expired",
		"status=verified":                      "verified",
		"delivery=bounced":                     "bounced",
		"delivery=accepted&status=cancelled":   "cancelled",
		"email=D@Example.com":                  "unmailed bounced",
		"email=b%2Bx@example.com":              "verified",
		"user_id=cancelled":                    "cancelled",
		"user_id=nobody":                       "",
		"user_id=verified&email=d@example.com": "",
		"created_after=" + inBerlin:            "unmailed bounced",
		"created_before=" + url.QueryEscape(inBerlin): "verified expired",
		"created_before=2020-01-01":                   "",
	} {
		for _, limit := range []string{"limit=1&", "limit=200&"} {
			users, _ := listAll(t, s.API, limit+query)
			Equal(t, limit+query, strings.Join(users, " "), want)
		}
	}
}

func TestListFollowsACampaignByItsTag(t *testing.T) {
	s := ParallelSite(t)
	s.Create("waiting", "a@example.com", "tag", "signup").Want(201)
	s.DB.Advance(2 * time.Minute)
	s.Create("cooling", "b@example.com").Want(201)
	s.Create("new", "c@example.com", "tag", "Café 2").Want(201)
	s.Create("waiting", "a@example.com", "tag", "Café 2").Want(201)
	s.Create("cooling", "b@example.com", "tag", "Café 2").Want(202, "reason=cooldown")
	s.AddApp("shop").Create("other", "d@example.com", "tag", "Café 2").Want(201)

	for tag, want := range map[string]string{"Café 2": "new waiting", " Cafe\u0301 2 ": "new waiting", "café 2": "", "signup": ""} {
		users, _ := listAll(t, s.API, "limit=1&tag="+url.QueryEscape(tag))
		Equal(t, "the users tagged "+tag, strings.Join(users, " "), want)
	}
	Contains(t, s.Read(CreatePath+"?user_id=new").Body, `"tag":"Café 2"`)
	s.Read(CreatePath+"?tag="+strings.Repeat("x", 41)).Want(422, "code=invalid_field")
	Equal(t, "the overview's tags", CountsOf(t, s.Operator("product"), "started_by_tag"), "Café 2 1, signup 1")
}

func TestListRefusesWhatItCannotBeSureOf(t *testing.T) {
	s := ParallelSite(t)
	for query, want := range map[string]string{
		"state=pending":                     `no parameter \"state\"`,
		"user_id=":                          "user_id is empty",
		"status=pending&status=expired":     "given twice",
		"status=done":                       "pending verified cancelled expired",
		"limit=201":                         "1 to 200",
		"limit=0":                           "1 to 200",
		"email=b+x@example.com":             "%2B",
		"created_after=2026-03-31T09:00:00": "with its zone",
		"cursor=AAAA":                       "next_cursor",
		"user_id=%00":                       "user_id must be",
	} {
		Contains(t, s.Read(CreatePath+"?"+query).Want(422).Body, want)
	}
}

func TestListLosesNobodyOfOneMomentOrPastALongRunOfOthers(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("first", "bo@example.com")
	s.Confirm(mail.Token())
	id := strings.TrimPrefix(s.Visitor().SignUp(ana).URL.Path, "/verifications/")
	s.DB.AddHistory(id, 4500)
	s.DB.Exec("UPDATE verifications SET created_at = statement_timestamp() WHERE address = $1", ana)
	user := s.DB.Rows("SELECT external_id FROM users WHERE origin = 'hosted'")
	s.Create(user, "new@example.com").Want(201)

	verified, pages := listAll(t, s.API, "status=verified")
	Equal(t, "the verified, and their pages", fmt.Sprint(verified, pages), "[first] 3")
	all, _ := listAll(t, s.API, "limit=200&user_id="+user)
	Equal(t, "the verifications of both of the person's users", len(all), 4502)
}

func TestAReadKeyCanOnlyRead(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	reader := NewAPI(t, s.URL, s.Command("api-keys", "create", "reports", "--scope", "read"))
	bounces := NewAPI(t, s.URL, s.Command("api-keys", "create", "mta", "--scope", "bounces"))
	fill := strings.NewReplacer("commands/:id", "commands/"+receipt.Get("command_id"), ":id", receipt.Get("verification_id"), ":user_id", "1", "diagnosis", "diagnosis?q=1")
	for _, route := range publicRoutes(t, s) {
		method, path, _ := strings.Cut(fill.Replace(route), " ")
		switch {
		case !strings.HasPrefix(path, "/v1/") || strings.HasSuffix(path, ":provider"):
		case method == "GET":
			reader.Read(path).Want(200)
			bounces.Read(path).Want(403)
		default:
			reader.Call(method, path, Fields{"token": mail.Token()}.String()).Want(403, "detail=This key may only read, with GET.")
		}
	}
	s.DB.Expect("pending -", Statuses)
}
