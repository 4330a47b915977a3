package cli

import (
	"slices"
	"testing"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

func TestDoctorPassesAGoodSetUpAndSaysHowToMendABadOne(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_MAIL_FROM=Shop <verify@mail.shop.test>")
	dns := Resolver(t, map[string][]string{
		"mail.shop.test.": {"other", "v=spf1 mx -all"}, "_dmarc.shop.test.": {"v=DMARC1; p=reject"}, "twice.test.": {"v=spf1 a", "v=spf1 mx"},
		"_dmarc.broken.shop.test.": {ServerFailure},
	})
	report := s.Command("doctor", "--resolver", dns, "--send-to", ana)
	Lacks(t, report, "warn", "FAIL")
	Contains(t, report, "v=spf1 mx -all", "v=DMARC1; p=reject", "the relay took it")
	Contains(t, s.Relay.Await(ana, 1).Subject, "[Test]")
	s.DB.Expect("", Receipts)

	locked := NewRelay(t, AllowClearLogin)
	locked.Behave(Behaviour{Mechanism: "PLAIN", Login: Accepting("right")})
	for _, c := range []struct {
		variable, says string
		status         int
	}{
		{"COUNTERFOIL_MAIL_FROM=a@bare.test", "Add a TXT record at _dmarc.bare.test", 0},
		{"COUNTERFOIL_MAIL_FROM=a@broken.shop.test", "the look-up of _dmarc.broken.shop.test failed", 0},
		{"COUNTERFOIL_MAIL_FROM=a@twice.test", "Merge them into one", 1},
		{"COUNTERFOIL_DATABASE_URL=postgres://" + FreeAddress(t) + "/x", "Check COUNTERFOIL_DATABASE_URL", 1},
		{"COUNTERFOIL_DATABASE_URL=" + EmptyDatabase(t).URL, "Run counterfoil migrate", 1},
		{"COUNTERFOIL_SECRET_KEYS=" + secret.NewServerKey(), "the same COUNTERFOIL_SECRET_KEYS", 1},
		{"COUNTERFOIL_PUBLIC_URL=" + NewReceiver(t).URL, "Set COUNTERFOIL_PUBLIC_URL", 1},
		{"COUNTERFOIL_PUBLIC_URL=http://" + FreeAddress(t), "Start counterfoil serve", 0},
		{"COUNTERFOIL_SMTP_URL=smtp://" + FreeAddress(t), "Check the host and the port", 1},
		{"COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + FreeAddress(t), "the port in COUNTERFOIL_SMTP_FALLBACK_URL", 1},
		{"COUNTERFOIL_SMTP_URL=smtps://" + s.Relay.Address, "use smtp:// in the URL", 1},
		{"COUNTERFOIL_SMTP_URL=smtp://user:wrong@" + locked.Address, "Check the user and the password", 1},
	} {
		ran := Run(t, Binary(t), append(s.Variables, c.variable), "", "doctor", "--resolver", dns)
		Contains(t, ran.Stdout, c.says)
		Equal(t, "the status with "+c.variable, ran.Status, c.status)
	}
}

func TestDoctorChecksEachProvidersAPI(t *testing.T) {
	s, dns := ParallelPlan(t), Resolver(t, nil)
	for _, provider := range Providers {
		api := NewProviderAPI(t, provider)
		doctor := func(key string) Ran {
			return Run(t, Binary(t), slices.Concat(s.Variables, api.Variables(key)), "", "doctor", "--resolver", dns, "--send-to", ana)
		}
		good := doctor(ProviderKey)
		Contains(t, good.Stdout, "ok    mail API: connected to "+provider, "the relay took it")
		Equal(t, "the status", good.Status, 0)
		Contains(t, api.Await(ana, 1).Subject, "[Test]")

		bad := doctor("hunter2")
		Contains(t, bad.Stdout, "FAIL  mail API", "Check the key")
		Lacks(t, bad.Stdout+bad.Stderr, "hunter2")
		if provider == "ses" {
			Contains(t, doctor("").Stdout, "give this node a role")
		}
	}
}
