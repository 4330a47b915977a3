package console

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
	. "counterfoil/test/bed"
)

func TestAfterTwoRequestsForACodeTheAdviceIsToStartAgain(t *testing.T) {
	s := purposesSite(t)
	agent := s.Operator("support")
	request(s, "approve", "context", "delete:1")
	Lacks(t, Find(agent, ana).Text(), "works only on the screen")
	second := request(s, "approve", "context", "delete:1").Want(202, "reason=cooldown")

	step := diagnose(t, s, ana, "cooldown").Get("next_step")
	Lacks(t, step, "resend")
	Contains(t, step, "Wait until", "start again in the app")
	Find(agent, ana).Says(200, "works only on the screen of request "+ledger.Reference(uuid.MustParse(second.Get("verification_id"))))

	s.DB.Advance(2 * time.Minute)
	step = diagnose(t, s, ana, "sent").Get("next_step")
	Lacks(t, step, "resend")
	Contains(t, step, "start again in the app")
	third := request(s, "approve", "context", "delete:1").Want(201)
	s.ConfirmCode(third, s.Relay.Await(ana, 2).Code, "purpose", "approve", "context", "delete:1").Want(200)
}

func TestAReplyNamesItsPurpose(t *testing.T) {
	for _, purpose := range ledger.Purposes {
		if !purpose.IsSingleUse() {
			continue
		}
		t.Run(string(purpose), func(t *testing.T) {
			s := purposesSite(t)
			noun := strings.ToLower(purpose.Rules().Label)
			request(s, string(purpose), "context", "c")
			request(s, string(purpose), "context", "c")
			Contains(t, diagnose(t, s, ana, "cooldown").Get("reply"), noun)
			s.DB.Advance(2 * time.Minute)
			request(s, string(purpose), "context", "c")
			s.DB.Advance(purpose.Rules().DefaultLifetime + time.Minute)
			Contains(t, diagnose(t, s, ana, "link_expired").Get("reply"), noun)
			Lacks(t, diagnose(t, s, "x"+ana[1:], "typo").Get("reply"), noun) // the request may be somebody else's
		})
	}
}

func TestAMaskedCodeHasADotForEachDigit(t *testing.T) {
	s := purposesSite(t)
	mail := request(s, "sign_in").Get("outbox_event_id")
	s.Operator("support").Open("/admin/mails/"+mail).Says(200, "••••••••")
}

func TestAPreviewSaysWhenThePurposeLacksTheChosenPageOrMail(t *testing.T) {
	product := ParallelSite(t).Operator("product")
	for _, kind := range []string{"reminder", "address change"} {
		preview := SettingsPath + "/branding?sample_page=signup&sample_mail=" + url.QueryEscape(kind) + "&sample_purpose="
		product.Open(preview+"approve").Says(200, "Approval has no signup page", "Approval has no "+kind+" mail")
		Lacks(t, product.Open(preview+"verify").Says(200).Text(), "Verification has no")
	}
}

func TestTheTotalsByPurposeSayWhyMailedCanExceedAsked(t *testing.T) {
	s := purposesSite(t)
	request(s, "reset")
	s.Operator("product").Open("/admin").Says(200, "By purpose", "Mailed includes reminders")
}
