package test

import (
	"net"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

// resolver answers TXT queries on loopback, and returns its address.
func resolver(t *testing.T, records map[string][]string) string {
	t.Helper()
	socket := Must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := socket.ReadFrom(packet)
			var message dnsmessage.Message
			if err != nil || message.Unpack(packet[:n]) != nil {
				return
			}
			question := message.Questions[0]
			message.Response, message.Authoritative, message.Additionals, message.RCode = true, true, nil, dnsmessage.RCodeNameError
			for _, text := range records[question.Name.String()] {
				message.RCode = dnsmessage.RCodeSuccess
				message.Answers = append(message.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.TXTResource{TXT: []string{text}},
				})
			}
			answer, _ := message.Pack()
			_, _ = socket.WriteTo(answer, from)
		}
	}()
	return socket.LocalAddr().String()
}

func TestDoctorPassesAGoodSetUpAndSaysHowToMendABadOne(t *testing.T) {
	s := newSite(t, "COUNTERFOIL_MAIL_FROM=Shop <verify@mail.shop.test>")
	dns := resolver(t, map[string][]string{
		"mail.shop.test.": {"other", "v=spf1 mx -all"}, "_dmarc.shop.test.": {"v=DMARC1; p=reject"}, "twice.test.": {"v=spf1 a", "v=spf1 mx"},
	})
	report := s.Command("doctor", "--resolver", dns, "--send-to", ana)
	Lacks(t, report, "warn", "FAIL")
	Contains(t, report, "v=spf1 mx -all", "v=DMARC1; p=reject", "the relay took it")
	Contains(t, s.Relay.Await(ana, 1).Subject, "[Test]")
	s.DB.Expect("", Receipts)

	locked := NewRelay(t, allowClearLogin)
	locked.Behave(Behaviour{Mechanism: "PLAIN", Login: accepting("right")})
	for _, c := range []struct {
		variable, says string
		status         int
	}{
		{"COUNTERFOIL_MAIL_FROM=a@bare.test", "Add a TXT record at _dmarc.bare.test", 0},
		{"COUNTERFOIL_MAIL_FROM=a@twice.test", "Merge them into one", 1},
		{"COUNTERFOIL_DATABASE_URL=postgres://" + FreeAddress(t) + "/x", "Check COUNTERFOIL_DATABASE_URL", 1},
		{"COUNTERFOIL_DATABASE_URL=" + EmptyDatabase(t).URL, "Run counterfoil migrate", 1},
		{"COUNTERFOIL_SECRET_KEYS=" + secret.NewServerKey(), "the same COUNTERFOIL_SECRET_KEYS", 1},
		{"COUNTERFOIL_PUBLIC_URL=" + newReceiver(t).URL, "Set COUNTERFOIL_PUBLIC_URL", 1},
		{"COUNTERFOIL_PUBLIC_URL=http://" + FreeAddress(t), "Start counterfoil serve", 0},
		{"COUNTERFOIL_SMTP_URL=smtp://" + FreeAddress(t), "Check the host and the port", 1},
		{"COUNTERFOIL_SMTP_URL=smtps://" + s.Relay.Address, "use smtp:// in the URL", 1},
		{"COUNTERFOIL_SMTP_URL=smtp://user:wrong@" + locked.Address, "Check the user and the password", 1},
	} {
		ran := Run(t, Binary(t), append(s.Variables, c.variable), "", "doctor", "--resolver", dns)
		Contains(t, ran.Stdout, c.says)
		Equal(t, "the status with "+c.variable, ran.Status, c.status)
	}
}
