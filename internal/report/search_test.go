package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

func TestSearchFindsAReferenceOrAKeyAsItWasPasted(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	user, key := uuid.NewString(), strings.ToUpper(uuid.NewString())
	create := func(key string) verification.Answer {
		caller := verification.Caller{Key: key, RequestID: uuid.New()}
		return Must(in.service.Create(t.Context(), caller, user, verification.Form{Email: "ana@example.com"}))(t)
	}
	reference := ledger.Reference(create(key).Receipt.VerificationID)
	create("signup:17")

	for _, pasted := range []string{
		"My reference is " + reference,
		"#" + reference,
		"Ticket 2030-1234: it says (" + strings.ToLower(reference) + "), please help",
		"参照番号は" + reference + "です",
		"From: someone@else.example Ref " + reference,
		`"signup:17"`,
		"the key was “signup:17”.",
		"`signup:17`",
		"'signup:17',",
		strings.ToUpper(user),
		"user_id=" + user,
		strings.ToLower(key),
	} {
		if found := Must(in.reader.Search(t.Context(), pasted))(t); found.Near || len(found.People) != 1 {
			t.Errorf("%q finds %+v", pasted, found)
		}
	}
}

func TestSearchDoesNotDenyTheRowsThatItLists(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	in.create(t, "1", "anabel@example.com")
	for _, typed := range []string{"anab", "anabel@elsewhere.example"} {
		inquiry := Must(in.reader.Inquire(t.Context(), typed, "", time.UTC))(t)
		Equal(t, "people", len(inquiry.People), 1)
		Lacks(t, inquiry.Diagnosis.Summary, "Nobody matches")
		Lacks(t, inquiry.Diagnosis.Reply, "anabel@example.com")
	}
}

func TestSearchLabelsAProofByHandAfterALaterSignup(t *testing.T) {
	t.Parallel()
	p := newPerson(t, newInstallation(t), 1)
	p.userID = ""
	p.start()
	Check(t, p.service.VerifyManually(t.Context(), p.id, byAgent()))
	p.start()

	match := Must(p.reader.Search(t.Context(), p.email))(t).People[0]
	if match.Status != ledger.StatusVerified || match.Method == nil || *match.Method != ledger.MethodManual {
		t.Errorf("got %+v, want a manual proof", match)
	}
}

func TestTextWithAnAddressIsNotAboutAUserWhoseIDItMentions(t *testing.T) {
	t.Parallel()
	in := newInstallation(t)
	in.create(t, "bob", "bob.smith@gmial.com")
	in.create(t, "12345678", "ana@example.com")
	in.create(t, "4711", "eva@example.com")
	in.create(t, "zoe@old.example", "other@example.com")
	for pasted, want := range map[string]string{
		"Order 12345678: bob.smith@gmail.com got no mail": "bob",
		`bob.smith@gmail.com, ticket "4711"`:              "bob",
		`user "4711" got no mail`:                         "4711",
		"<zoe@old.example>":                               "zoe@old.example",
	} {
		if found := Must(in.reader.Search(t.Context(), pasted))(t); len(found.People) != 1 || found.People[0].ExternalID != want {
			t.Errorf("%q finds %+v; want %s", pasted, found, want)
		}
	}
}
