// Package settings holds what operators tune while the service runs, as numbered versions.
package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/mail"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/problem"
)

// Policy says what a resend does with a token that still works.
type Policy string

// The policies.
const (
	Reuse  Policy = "reuse"
	Rotate Policy = "rotate"
)

// Values maps each setting's name to its value as text, the form in which it is typed and stored.
type Values map[string]string

// Settings is one numbered version of an app's settings. A version is never modified after it is created.
type Settings struct {
	App     ledger.AppID
	Version int
	// TreatmentOf is the id of the experiment whose treatment group gets this version. It is nil for an ordinary version.
	TreatmentOf *int
	Values      Values
	// NoLimits turns off the cooldown and the budgets. It is never stored: only a Store made by WithoutLimits sets it.
	NoLimits bool

	Cooldowns          []time.Duration
	MailsPerHour       int
	MailsPerDay        int
	MailsPerClientHour int
	// RemindAfter holds up to two delays from a verification's start to a reminder, the shorter first.
	RemindAfter     []time.Duration
	CodeLifetime    time.Duration
	CodeGuesses     int
	TokenPolicy     Policy
	ReuseWindow     time.Duration
	Retention       time.Duration
	ReturnURLs      []*url.URL
	AppURL          string
	LinkURL         string
	PublicSignup    bool
	BlockDisposable bool
	BlockedDomains  address.Domains
	AllowedDomains  address.Domains

	// PublicURL and MailFrom are empty if the app uses the installation's public URL or sender.
	PublicURL string
	MailFrom  mail.Address

	ProductName    string
	LogoURL        string
	AccentColor    string
	SupportAddress string
	MailFooter     string
	PrivacyURL     string

	// Wording has the app's languages and messages.
	Wording *locale.Wording
	// lifetimes holds the value of each purpose's lifetime setting.
	lifetimes map[ledger.Purpose]*time.Duration
	// documents keeps each document's shared copy alive, for as long as this version is in memory.
	documents map[string]unique.Handle[string]
	// mailWords holds the values of the settings mail_subject_LANG and mail_opening_LANG, by setting name.
	mailWords map[string]*string
	// predatesPurposes is true for a version that a release before 0.3 saved.
	predatesPurposes bool
}

// Defaults returns the settings of a new installation.
var Defaults = sync.OnceValue(func() *Settings {
	values := Values{}
	for _, field := range Fields {
		values[field.Name] = field.Default
	}
	defaults, _ := fromStored(values) // a test checks that every default parses
	return defaults
})

// WithOpenSignup returns these settings with the hosted signup form open.
func (s *Settings) WithOpenSignup() *Settings {
	open, _ := s.With(Values{"public_signup": "true"}) // that value is always accepted
	return open
}

// With returns a copy of the settings with some values changed, or an Errors if a new value is invalid. It validates only
// the changed values, so a stored value that is outside today's bounds does not block other edits.
func (s *Settings) With(changes Values) (*Settings, error) {
	checked := Values{}
	wrong := Errors{}
	for name, typed := range changes {
		if stored, present := s.Values[name]; present && typed == stored {
			continue
		}
		field, known := fieldNamed(name)
		if !known {
			wrong[name] = unknownSettingMessage(name)
			continue
		}
		clean, err := field.check(typed)
		if err != nil {
			wrong[name] = err.Error()
		}
		checked[name] = clean
	}
	if len(wrong) > 0 {
		return nil, wrong
	}
	changed, err := s.withChecked(checked)
	if err != nil {
		return nil, err
	}
	if err := changed.checkLanguageCount(changes); err != nil {
		return nil, err
	}
	return changed, nil
}

// withChecked is With for values that have been validated already, perhaps under an earlier release's rules.
func (s *Settings) withChecked(changes Values) (*Settings, error) {
	values := maps.Clone(s.Values)
	maps.Copy(values, changes)
	changed, err := fromStored(values)
	if err != nil {
		return nil, err
	}
	changed.App, changed.NoLimits = s.App, s.NoLimits
	return changed, nil
}

// ActsLike reports whether two versions have the same parsed values, even if they are spelt differently, as 60s and 1m are.
func (s *Settings) ActsLike(other *Settings) bool {
	a, b := *s, *other
	a.Version, a.Values, a.Wording, a.predatesPurposes = b.Version, b.Values, b.Wording, b.predatesPurposes
	return reflect.DeepEqual(a, b)
}

// Errors maps the name of each setting that can't be saved to a message that says what is wrong with its value.
type Errors map[string]string

func (e Errors) Error() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		lines = append(lines, name+": "+e[name])
	}
	return strings.Join(lines, "; ")
}

// Unwrap returns a problem.Error, so that callers treat Errors as invalid input and not as an internal error.
func (e Errors) Unwrap() error { return &problem.Error{Code: problem.InvalidField, Detail: e.Error()} }

// CooldownAfter returns the cooldown that follows a verification's Nth mail. Past the end of the list, the last cooldown applies.
func (s *Settings) CooldownAfter(ordinal int) time.Duration {
	position := min(max(ordinal, 1), len(s.Cooldowns))
	return s.Cooldowns[position-1]
}

// GuessPeriod is how long a wrong code counts against its mailbox.
const GuessPeriod = 24 * time.Hour

// LocksMailbox reports whether this many wrong codes within the GuessPeriod disable all codes for a mailbox. The limit is
// three times code_guesses, or 15 by default, so an attacker gains few guesses by requesting new tokens.
func (s *Settings) LocksMailbox(wrongCodes int) bool { return wrongCodes >= s.MailboxGuesses() }

// MailboxGuesses returns how many wrong codes within the GuessPeriod lock a mailbox.
func (s *Settings) MailboxGuesses() int { return 3 * s.CodeGuesses }

// GuessesLeft returns how many more codes may be tried, given the wrong guesses so far for the token and for its mailbox.
func (s *Settings) GuessesLeft(wrongForToken, wrongForMailbox int) int {
	return max(min(s.CodeGuesses-wrongForToken, s.MailboxGuesses()-wrongForMailbox), 0)
}

// Printer returns the printer of the app's translated messages in a language, or in the closest language that the app has.
func (s *Settings) Printer(language string) locale.Printer { return s.Wording.In(language) }

// whenAbsent gives the value of a setting that a stored version lacks. Each value is what Counterfoil did before the
// setting existed, and a setting that is not listed here is empty. Stored versions depend on these values, so never change
// them. To change what new installations get, change Field.Default.
var whenAbsent = withLifetimes(Values{
	"cooldown":              "60s",
	"mails_per_hour":        "5",
	"mails_per_day":         "10",
	"mails_per_client_hour": "30",
	"code_lifetime":         "30m",
	"code_guesses":          "5",
	"token_policy":          "reuse",
	"reuse_window":          "30m",
	"public_signup":         "true",
	"block_disposable":      "false",
	"retention":             "90d",
	"product_name":          "Counterfoil",
	"accent_color":          "#0f6b5c",
})

// Decode parses a settings version from the JSON in which the database stores it.
func Decode(app ledger.AppID, version int, content []byte) (*Settings, error) {
	var values Values
	if err := json.Unmarshal(content, &values); err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s, err := fromStored(values)
	if err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s.App = app
	s.Version = version
	s.predatesPurposes = values[ledger.PurposeSignIn.Rules().LifetimeSetting] == ""
	return s, nil
}

// fromStored parses stored values without checking their bounds, so that a value saved by an earlier release still
// applies. A field's parse function must therefore keep accepting everything that it ever accepted. Put a new restriction
// in checkBounds.
func fromStored(stored Values) (*Settings, error) {
	s := &Settings{Values: Values{}}
	maps.Copy(s.Values, stored)
	for _, field := range Fields {
		if _, present := stored[field.Name]; !present {
			s.Values[field.Name] = whenAbsent[field.Name]
		}
		if _, err := field.parse(s, s.Values[field.Name]); err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	s.readDocuments()
	return s, nil
}

// Change is the old and the new value of one setting that differs between two versions.
type Change struct {
	Field    Field
	From, To string
}

// HoldsIn reports whether a later version still has the value that this change set.
func (c Change) HoldsIn(later *Settings) bool { return later.Values[c.Field.Name] == c.To }

// ChangesFrom lists the settings whose values differ between an earlier version and s.
func (s *Settings) ChangesFrom(earlier *Settings) []Change {
	var changes []Change
	for _, field := range slices.Concat(Fields, documentsOf(s, earlier)) {
		change := Change{Field: field, From: earlier.Values[field.Name], To: s.Values[field.Name]}
		if change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes
}

// ValuesOver returns the values to save in order to replace the current settings with s, as a rollback does. A document
// that only the current settings have gets an empty value, which removes it.
func (s *Settings) ValuesOver(current *Settings) Values {
	values := Values{}
	for _, field := range slices.Concat(Fields, documentsOf(s, current)) {
		values[field.Name] = s.Values[field.Name]
	}
	return values
}

// Detail is one short line in the description of a Change.
type Detail struct{ Name, From, To string }

// Details describes the change. A change to a language's wording gets a line for each changed message. Any other gets one line.
func (c Change) Details() []Detail {
	code := languageOf(c.Field.Name)
	switch {
	case c.Field.IsList:
		return []Detail{c.listDetail()}
	case c.Field.cleanDocument == nil:
		return []Detail{{c.Field.Name, c.From, c.To}}
	case code == "":
		return []Detail{{c.Field.Name, describeFile(c.From), describeFile(c.To)}}
	}
	from, to := locale.Decode(c.From), locale.Decode(c.To)
	either := maps.Clone(from)
	maps.Copy(either, to)
	const ours = "(ours)"
	var details []Detail
	for _, id := range slices.Sorted(maps.Keys(either)) {
		if from[id] != to[id] {
			details = append(details, Detail{id + " (" + code + ")", cmp.Or(from[id], ours), cmp.Or(to[id], ours)})
		}
	}
	return details
}

// describeFile summarises a file by its size and the start of its checksum. The checksum distinguishes files of the same size.
func describeFile(content string) string {
	if content == "" {
		return ""
	}
	return fmt.Sprintf("a file of %d bytes (%.6s)", len(content), Checksum(content))
}
