package address

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// providers are large public mailbox services, the most used first. Their names identify no one.
var providers = []string{
	"gmail.com", "outlook.com", "hotmail.com", "yahoo.com", "icloud.com", "live.com", "aol.com", "proton.me",
	"protonmail.com", "googlemail.com", "me.com", "msn.com", "mail.com", "email.com", "ymail.com", "fastmail.com", "gmx.com",
	"gmx.de", "gmx.net", "web.de", "t-online.de", "orange.fr", "free.fr", "hotmail.fr", "hotmail.es", "hotmail.co.uk",
	"yahoo.fr", "yahoo.es", "yahoo.co.uk", "yahoo.co.jp", "docomo.ne.jp", "uol.com.br", "bol.com.br", "yahoo.com.br",
	"qq.com", "163.com", "naver.com", "yandex.ru", "mail.ru", "comcast.net",
}

// Provider is the domain if it is a large public service, else "other": a private domain can name a person.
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

var disposable = sync.OnceValue(func() []string { return slices.Sorted(strings.FieldsSeq(disposableList)) })

// IsDisposable reports whether the domain, or one above it, is a throwaway mail service.
func (a Address) IsDisposable() bool {
	for domain := a.Domain; domain != ""; _, domain, _ = strings.Cut(domain, ".") {
		if _, found := slices.BinarySearch(disposable(), domain); found {
			return true
		}
	}
	return false
}
