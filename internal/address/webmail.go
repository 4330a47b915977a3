package address

import (
	"net/url"
	"slices"
	"strings"
)

// Webmail is a link to a person's mailbox in their browser.
type Webmail struct{ Provider, URL string }

// webmails search for {sender} where that is possible. Gmail's and Proton's searches take in spam. No provider
// documents these URLs, and one that stops working still opens the inbox.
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

// Webmail is zero unless the address is at a large provider.
func (a Address) Webmail(sender string) Webmail {
	for _, known := range webmails {
		if slices.Contains(known.domains, a.Domain) {
			// A provider knows an account without its plus tag.
			account := a.UntaggedLocal() + "@" + a.Domain
			fill := strings.NewReplacer("{sender}", url.QueryEscape(sender), "{address}", url.QueryEscape(account))
			return Webmail{Provider: known.Provider, URL: fill.Replace(known.URL)}
		}
	}
	return Webmail{}
}
