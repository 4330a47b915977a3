// Package settings holds what operators tune while the service runs, as numbered versions.
package settings

import (
	"maps"
	"time"
)

// Policy says what a resend does with a token that still works.
type Policy string

// The policies.
const (
	Reuse  Policy = "reuse"
	Rotate Policy = "rotate"
)

// Values are settings as they are typed and stored, by name.
type Values map[string]string

// Settings is one version. It is never changed once made.
type Settings struct {
	Version int
	Values  Values

	Cooldowns          []time.Duration
	MailsPerHour       int
	MailsPerDay        int
	MailsPerClientHour int
	LinkLifetime       time.Duration
	CodeLifetime       time.Duration
	CodeGuesses        int
	TokenPolicy        Policy
	ReuseWindow        time.Duration
	Retention          time.Duration
	ReturnURLs         []string
	AppURL             string
	LinkURL            string
	PublicSignup       bool
	BlockDisposable    bool

	ProductName    string
	LogoURL        string
	AccentColor    string
	SupportAddress string
}

// Defaults returns the settings of a new installation.
func Defaults() *Settings {
	s, err := Parse(nil)
	if err != nil {
		panic(err)
	}
	return s
}

// Parse reads values, with the default for each that is missing. Its error is of type Errors.
func Parse(values Values) (*Settings, error) {
	s, refused := &Settings{Values: Values{}}, Errors{}
	for _, field := range Fields {
		typed, given := values[field.Name]
		if !given {
			typed = field.Default
		}
		clean, err := field.read(s, typed)
		if err != nil {
			refused[field.Name] = err.Error()
		}
		s.Values[field.Name] = clean
	}
	if len(refused) > 0 {
		return nil, refused
	}
	return s, nil
}

// With returns these settings with some values changed. Its error is of type Errors.
func (s *Settings) With(changes Values) (*Settings, error) {
	for name := range changes {
		if _, known := s.Values[name]; !known {
			return nil, Errors{name: "there is no such setting"}
		}
	}
	values := maps.Clone(s.Values)
	maps.Copy(values, changes)
	return Parse(values)
}

// Change is one value's difference between two versions.
type Change struct {
	Field    Field
	From, To string
}

// ChangesFrom lists where s differs from earlier settings.
func (s *Settings) ChangesFrom(earlier *Settings) []Change {
	var changes []Change
	for _, field := range Fields {
		if from, to := earlier.Values[field.Name], s.Values[field.Name]; from != to {
			changes = append(changes, Change{field, from, to})
		}
	}
	return changes
}

// CooldownAfter is the wait that follows a verification's Nth mail. The last of the list repeats.
func (s *Settings) CooldownAfter(ordinal int) time.Duration {
	return s.Cooldowns[min(max(ordinal, 1), len(s.Cooldowns))-1]
}

// CodeLife is how long a code works: never longer than its link.
func (s *Settings) CodeLife() time.Duration { return min(s.CodeLifetime, s.LinkLifetime) }

// MailSubject is the operator's own subject in a language, or "".
func (s *Settings) MailSubject(language string) string { return s.Values["mail_subject_"+language] }

// MailOpening is the operator's own first paragraph in a language, or "".
func (s *Settings) MailOpening(language string) string { return s.Values["mail_opening_"+language] }
