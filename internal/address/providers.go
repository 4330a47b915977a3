package address

import (
	_ "embed"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// providers are large public mailbox services, the most used first. Each has so many users that its
// name identifies no one.
var providers = []string{
	"gmail.com", "outlook.com", "hotmail.com", "yahoo.com", "icloud.com", "live.com", "aol.com", "proton.me",
	"protonmail.com", "googlemail.com", "me.com", "msn.com", "mail.com", "email.com", "ymail.com", "fastmail.com", "gmx.com",
	"gmx.de", "gmx.net", "web.de", "t-online.de", "orange.fr", "free.fr", "hotmail.fr", "hotmail.es", "hotmail.co.uk",
	"yahoo.fr", "yahoo.es", "yahoo.co.uk", "yahoo.co.jp", "docomo.ne.jp", "uol.com.br", "bol.com.br", "yahoo.com.br",
	"qq.com", "163.com", "naver.com", "yandex.ru", "mail.ru", "comcast.net",
}

// Provider returns the address's domain if it is a large public mail service, and otherwise "other". Analytics count by
// provider instead of by domain, because a private domain can identify a person.
func (a Address) Provider() string {
	if slices.Contains(providers, a.Domain) {
		return a.Domain
	}
	return "other"
}

// disposableList is from the disposable-email-domains project (CC0), as of 2026-08-21.
//
//go:embed disposable.txt
var disposableList string

// disposableDomains is the list in order, for binary search. It is sorted on first use.
var disposableDomains = sync.OnceValue(func() Domains {
	return slices.Sorted(strings.FieldsSeq(disposableList))
})

// Webmail is a link to a person's mailbox in their browser.
type Webmail struct{ Provider, URL string }

// webmails lists the inbox URL of each provider. Where possible, the URL searches for mail from {sender}, and at Gmail and
// Proton the search includes spam. No provider documents these URLs, but a search URL that stops working still opens the
// inbox.
var webmails = []struct {
	Webmail
	domains []string
}{
	{Webmail{"Gmail", "https://mail.google.com/mail/u/?authuser={address}#search/from%3A{sender}+in%3Aanywhere"}, []string{
		"gmail.com", "googlemail.com",
	}},
	{Webmail{"Outlook", "https://outlook.live.com/mail/?login_hint={address}"}, []string{
		"outlook.com", "hotmail.com", "live.com", "msn.com", "outlook.de", "outlook.fr", "outlook.es", "outlook.it", "outlook.jp",
		"outlook.com.br", "hotmail.de", "hotmail.fr", "hotmail.es", "hotmail.it", "hotmail.co.uk", "live.de", "live.fr", "live.co.uk",
	}},
	{Webmail{"Yahoo Mail", "https://mail.yahoo.com/d/search/keyword=from%253A{sender}"}, []string{
		"yahoo.com", "ymail.com", "yahoo.de", "yahoo.it", "yahoo.fr", "yahoo.es", "yahoo.co.uk", "yahoo.com.br",
	}},
	{Webmail{"AOL Mail", "https://mail.aol.com/d/search/keyword=from%253A{sender}"}, []string{"aol.com"}},
	{Webmail{"iCloud Mail", "https://www.icloud.com/mail"}, []string{"icloud.com", "me.com", "mac.com"}},
	{Webmail{"Proton Mail", "https://mail.proton.me/u/0/all-mail#from={sender}"}, []string{"proton.me", "protonmail.com", "pm.me"}},
}

// Webmail returns a link to the address's inbox, which searches for mail from sender where the provider allows that. It
// returns the zero value if the address is not at a known provider.
func (a Address) Webmail(sender string) Webmail {
	for _, known := range webmails {
		if slices.Contains(known.domains, a.Domain) {
			// The account's name at the provider does not include the plus tag.
			account := a.UntaggedLocal() + "@" + a.Domain
			fill := strings.NewReplacer("{sender}", url.QueryEscape(sender), "{address}", url.QueryEscape(account))
			return Webmail{Provider: known.Provider, URL: fill.Replace(known.URL)}
		}
	}
	return Webmail{}
}
