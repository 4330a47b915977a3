package mail

import (
	"fmt"
	"testing"

	. "counterfoil/test/bed"
)

func TestNewMailAvoidsAProviderThatKeepsReportingUnsentMail(t *testing.T) {
	p, s, second := sendgrid(t), ParallelPlan(t), NewRelay(t)
	s.Start(p.variable, "COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address)
	for i := range 3 {
		receipt, _ := s.Begin(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i))
		s.Settle()
		id := s.DB.Rows(messageID+" WHERE id = $1", receipt.Get("outbox_event_id"))
		p.post(s, p.sign(fmt.Sprintf(dropped, id))).Want(202, "matched=1")
		s.Settle()
	}

	s.Create("next", ana).Want(201)
	s.Settle()
	s.DB.Expect(second.Address+" (fallback)", "SELECT relay FROM delivery_attempts ORDER BY created_at DESC LIMIT 1")
	second.Await(ana, 1)
}
