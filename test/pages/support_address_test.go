package pages

import (
	"testing"

	. "counterfoil/test/bed"
)

func TestPagesAndMailShowAHelpAddressOnlyIfOneIsSet(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mail_from=bounces@shop.example")

	_, mail := s.Begin("1", ana)
	Lacks(t, mail.Text+mail.HTML+s.Visitor().Open(mail.Link).Body, "Need help?", "mailto:", "bounces@shop.example", "verify@example.com")
	Lacks(t, mail.Text, "\n\n\n")

	s.Set("support_address=help@shop.example")

	_, mail = s.Begin("2", "bo@example.com")
	for _, shown := range []string{mail.Text, mail.HTML, s.Visitor().Open(mail.Link).Text()} {
		Contains(t, shown, "Need help?", "help@shop.example")
	}
}
