package priority

import (
	"testing"

	"counterfoil/internal/ledger"
)

func TestEachRequestGetsItsClass(t *testing.T) {
	for name, c := range map[string]struct {
		request        Request
		replaced, want ledger.MailClass
	}{
		"a plain create":                         {Request{}, "", ledger.MailClassNormal},
		"a resend":                               {Request{IsAwaited: true}, "", ledger.MailClassAwaited},
		"a hosted signup":                        {Request{IsAwaited: true, IsAnonymous: true}, "", ledger.MailClassHosted},
		"a bulk resend":                          {Request{IsBulk: true, IsAwaited: true}, "", ledger.MailClassBulk},
		"a hosted signup's reminder":             {Request{IsBulk: true, IsAwaited: true, IsAnonymous: true}, "", ledger.MailClassBulk},
		"a resend of a queued bulk mail":         {Request{IsAwaited: true}, ledger.MailClassBulk, ledger.MailClassAwaited},
		"an operator's resend of a hosted mail":  {Request{IsAwaited: true}, ledger.MailClassHosted, ledger.MailClassAwaited},
		"a plain create over a queued bulk mail": {Request{}, ledger.MailClassBulk, ledger.MailClassNormal},
		"a bulk create over an awaited mail":     {Request{IsBulk: true}, ledger.MailClassAwaited, ledger.MailClassAwaited},
	} {
		if got := Of(c.request, c.replaced).Name; got != c.want {
			t.Errorf("%s is %s; want %s", name, got, c.want)
		}
	}
}

func TestJobKeepsItsClassInEitherQueue(t *testing.T) {
	for _, class := range Classes {
		if OfQueue(class.Queue).Name != class.Name || OfQueue(class.Backlog).Name != class.Name {
			t.Errorf("the class %s shares a queue with another class", class.Name)
		}
	}
}
