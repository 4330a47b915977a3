package pages

import (
	"testing"

	. "counterfoil/test/bed"
)

func TestTheFormsSayWhyADomainIsRefusedAndOfferACorrection(t *testing.T) {
	s := ParallelSite(t)
	s.Set("block_disposable=true")
	browser := s.Visitor()
	page := browser.SignUp("ana@gmial.com").Says(422, "Did you mean ana@gmail.com?")
	Lacks(t, page.Text(), "Disposable")
	s.Set("blocked_domains=spam.example, hotmail.com")
	s.Visitor("Accept-Language", "de").SignUp("ana@spam.example").Says(422, "Adressen mit dieser Domain")
	s.DB.Expect("0", "SELECT count(*) FROM outbox_events")

	waiting := browser.SignUp("ana@hotmail.con").Says(200, "Check your inbox")
	Lacks(t, waiting.Text(), "Did you mean")
	waiting.Submit("/correct", "email", "ana@gmial.com").Says(422, "Did you mean ana@gmail.com?")
	s.DB.Expect("1", "SELECT count(*) FROM outbox_events")
}
