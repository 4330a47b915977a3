package address

import (
	_ "embed"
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

// Provider is the domain if it is a large public service, and otherwise "other". Counts are kept by
// provider and not by domain, because a private domain can identify a person.
func (a Address) Provider() string {
	if slices.Contains(providers, a.Domain) {
		return a.Domain
	}
	return "other"
}

// From the disposable-email-domains project (CC0), as of 2026-08-21.
//
//go:embed disposable.txt
var disposableList string

// disposableDomains is the list in order, for binary search. It is sorted on first use.
var disposableDomains = sync.OnceValue(func() []string {
	return slices.Sorted(strings.FieldsSeq(disposableList))
})

// IsDisposable reports whether the domain, or a parent of it, is a throwaway mail service.
func (a Address) IsDisposable() bool {
	domain := a.Domain
	for domain != "" {
		if _, found := slices.BinarySearch(disposableDomains(), domain); found {
			return true
		}
		_, domain, _ = strings.Cut(domain, ".") // go on with the parent
	}
	return false
}
