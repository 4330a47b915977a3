package settings

import (
	"strings"
	"time"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
)

// lifetimeFields returns a lifetime setting for each single-use purpose. The setting for verify, link_lifetime, has its own words.
func lifetimeFields() (fields []Field) {
	for _, purpose := range ledger.Purposes {
		if rules := purpose.Rules(); purpose.IsSingleUse() {
			fields = append(fields, Field{
				Name:    rules.LifetimeSetting,
				Label:   rules.Label + " lifetime",
				Default: FormatDuration(rules.DefaultLifetime),
				Group:   Lifetimes,
				Help:    "How long the link and the code of a mail with the purpose " + string(purpose) + " work.",
				Kind:    lifetimeKind(purpose),
			})
		}
	}
	return fields
}

// withLifetimes adds each purpose's default lifetime to values, and returns them.
func withLifetimes(values Values) Values {
	for _, purpose := range ledger.Purposes {
		values[purpose.Rules().LifetimeSetting] = FormatDuration(purpose.Rules().DefaultLifetime)
	}
	return values
}

func lifetimeKind(purpose ledger.Purpose) Kind {
	return duration(time.Second, 30*day, func(s *Settings) *time.Duration {
		if s.lifetimes == nil {
			s.lifetimes = map[ledger.Purpose]*time.Duration{}
		}
		if s.lifetimes[purpose] == nil {
			s.lifetimes[purpose] = new(time.Duration)
		}
		return s.lifetimes[purpose]
	})
}

// LinkLife returns how long a token of this purpose works.
func (s *Settings) LinkLife(purpose ledger.Purpose) time.Duration { return *s.lifetimes[purpose] }

// CodeLife returns how long a code works. The short code of verify has a lifetime of its own, which never exceeds its link's.
func (s *Settings) CodeLife(purpose ledger.Purpose) time.Duration {
	if purpose.IsSingleUse() {
		return s.LinkLife(purpose)
	}
	return min(s.CodeLifetime, s.LinkLife(purpose))
}

// SpellLifetime words a lifetime for a mail. A settings version always gives the same mail, so a version from before 0.3
// keeps the single unit that those releases used.
func (s *Settings) SpellLifetime(p locale.Printer, lifetime time.Duration) string {
	if s.predatesPurposes {
		return p.LifetimeInOneUnit(lifetime)
	}
	return p.Lifetime(lifetime)
}

// OwnLink returns the link to the app's own confirmation page, or "" if link_url is empty or does not apply. It applies to a
// single-use purpose only if it contains {purpose}, because a page that was written for verify could not confirm such a token.
func (s *Settings) OwnLink(purpose ledger.Purpose, token string) string {
	if purpose.IsSingleUse() && !strings.Contains(s.LinkURL, "{purpose}") {
		return ""
	}
	return strings.NewReplacer("{token}", token, "{purpose}", string(purpose)).Replace(s.LinkURL)
}
