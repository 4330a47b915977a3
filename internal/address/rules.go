package address

import "counterfoil/internal/problem"

// Rules say which well-formed addresses an app accepts. The zero value accepts all of them.
// Create requests, the forms, the address check and the diagnosis all ask these rules, so that they cannot disagree.
type Rules struct {
	Blocked Domains
	// Allowed, unless it is empty, has the only domains that are accepted.
	Allowed         Domains
	BlockDisposable bool
}

// Refusal is the error for an address that an app's rules do not accept.
type Refusal struct {
	// Defect is Disposable or RefusedDomain.
	Defect Defect
	// BlockedBy is the entry of Rules.Blocked that refused the address, or "" if another rule did.
	BlockedBy string
	// Suggestion is the address that was probably meant, or "".
	Suggestion string
}

// Error gives the cause. Somebody who has made a typo chose no disposable service, so they are offered the correction instead.
func (r *Refusal) Error() string {
	if r.Suggestion != "" {
		return RefusedDomain.Error() + " Did you mean " + Display(r.Suggestion) + "?"
	}
	return r.Defect.Error()
}

// Unwrap returns the invalid_email problem for a handler to answer with, and the Defect for a page to translate.
func (r *Refusal) Unwrap() []error {
	return []error{&problem.Error{Code: problem.InvalidEmail, Detail: r.Error(), SuggestedEmail: r.Suggestion}, r.Defect}
}

// Screen returns why the rules refuse an address, or nil if they accept it.
func (r Rules) Screen(a Address) *Refusal {
	refusal := r.refusalOf(a.Domain)
	if refusal == nil {
		return nil
	}
	if meant, ok := r.Suggest(a); ok {
		refusal.Suggestion = meant.String()
	}
	return refusal
}

// refusalOf lets the most specific entry of the three lists decide. Among equal entries, a blocked domain comes first,
// then an allowed domain, and last a disposable domain.
func (r Rules) refusalOf(domain string) *Refusal {
	allowed, blocked := r.Allowed.match(domain), r.Blocked.match(domain)
	switch {
	case blocked != "" && len(blocked) >= len(allowed):
		return &Refusal{Defect: RefusedDomain, BlockedBy: spellEntry(blocked)}
	case allowed == "" && len(r.Allowed) > 0:
		return &Refusal{Defect: RefusedDomain}
	case r.BlockDisposable && len(disposableDomains().match(domain)) > len(allowed):
		return &Refusal{Defect: Disposable}
	}
	return nil
}

// Suggest returns the address that was probably meant, if there is one that the rules accept. Besides the typos that
// Address.Suggestion knows, it corrects a refused domain that is one typo away from an allowed domain.
func (r Rules) Suggest(a Address) (Address, bool) {
	// A domain that the app has listed as allowed is no typo, however close it is to a large provider's.
	isListed := r.Allowed.match(a.Domain) == a.Domain
	if meant, ok := a.Suggestion(); ok && r.refusalOf(meant.Domain) == nil && (!isListed || meant.Domain == a.Domain) {
		return meant, true
	}
	if r.refusalOf(a.Domain) == nil {
		return Address{}, false
	}
	for _, domain := range r.Allowed {
		if !oneTypoApart(a.Domain, domain) || r.refusalOf(domain) != nil {
			continue
		}
		if meant, err := Parse(meantLocal(a.Local) + "@" + domain); err == nil {
			return meant, true
		}
	}
	return Address{}, false
}
