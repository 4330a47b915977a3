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

// Values are settings as they are typed and stored, by name.
type Values map[string]string

// Settings is one version. It is never changed once made.
type Settings struct {
	App     ledger.AppID
	Version int
	// TreatmentOf is the experiment whose proposed side this version is, or nil.
	TreatmentOf *int
	Values      Values

	Cooldowns          []time.Duration
	MailsPerHour       int
	MailsPerDay        int
	MailsPerClientHour int
	// RemindAfter has up to two times, the earlier first.
	RemindAfter     []time.Duration
	LinkLifetime    time.Duration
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

	// PublicURL and MailFrom are empty where the installation's apply.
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
	// documents keeps each document's shared copy alive, for as long as this version is in memory.
	documents map[string]unique.Handle[string]
	// mailWords has the values of mail_subject_LANG and mail_opening_LANG, by name.
	mailWords map[string]*string
}

// Defaults returns the settings of a new installation.
var Defaults = sync.OnceValue(func() *Settings {
	values := Values{}
	for _, field := range Fields {
		values[field.Name] = field.Default
	}
	defaults, _ := fromStored(values) // a test holds that every default can be read
	return defaults
})

// WithOpenSignup returns these settings with the hosted signup form open.
func (s *Settings) WithOpenSignup() *Settings {
	open, _ := s.With(Values{"public_signup": "true"}) // that value is always accepted
	return open
}

// With returns these settings with some values changed. Only the changes are checked, so that a stored
// value outside today's bounds doesn't stop another from being saved. A refusal is of type Errors.
func (s *Settings) With(changes Values) (*Settings, error) {
	values := maps.Clone(s.Values)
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
		values[name] = clean
	}
	if len(wrong) > 0 {
		return nil, wrong
	}
	changed, err := fromStored(values)
	if err != nil {
		return nil, err
	}
	changed.App = s.App
	if err := changed.checkLanguageCount(changes); err != nil {
		return nil, err
	}
	return changed, nil
}

// ActsLike holds for two versions that differ only in spelling, as 60s and 1m do.
func (s *Settings) ActsLike(other *Settings) bool {
	a, b := *s, *other
	a.Version, a.Values, a.Wording = b.Version, b.Values, b.Wording
	return reflect.DeepEqual(a, b)
}

// Errors says what is wrong with each value that can't be saved, by name.
type Errors map[string]string

func (e Errors) Error() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		lines = append(lines, name+": "+e[name])
	}
	return strings.Join(lines, "; ")
}

// Unwrap makes Errors a refusal.
func (e Errors) Unwrap() error { return &problem.Error{Code: problem.InvalidField, Detail: e.Error()} }

// CooldownAfter is the wait that follows a verification's Nth mail. The last of the list repeats.
func (s *Settings) CooldownAfter(ordinal int) time.Duration {
	position := min(max(ordinal, 1), len(s.Cooldowns))
	return s.Cooldowns[position-1]
}

// CodeLife is how long a code works: never longer than its link.
func (s *Settings) CodeLife() time.Duration { return min(s.CodeLifetime, s.LinkLifetime) }

// GuessPeriod is how long a wrong code counts against its mailbox.
const GuessPeriod = 24 * time.Hour

// LocksMailbox reports whether so many wrong codes in the GuessPeriod turn a mailbox's codes off. That takes
// three times code_guesses, which is 15 by default. So asking for fresh tokens buys a guesser little.
func (s *Settings) LocksMailbox(wrongCodes int) bool { return wrongCodes >= s.mailboxGuesses() }

func (s *Settings) mailboxGuesses() int { return 3 * s.CodeGuesses }

// GuessesLeft is how many more codes will be checked, after so many wrong ones for a token and for its mailbox.
func (s *Settings) GuessesLeft(wrongForToken, wrongForMailbox int) int {
	return max(min(s.CodeGuesses-wrongForToken, s.mailboxGuesses()-wrongForMailbox), 0)
}

// Printer writes the app's messages in a language, or in the nearest that it has.
func (s *Settings) Printer(language string) locale.Printer { return s.Wording.In(language) }

// whenAbsent is what a stored version means by leaving a setting out: what Counterfoil did before the
// setting was first stored. Any other absent setting is empty. This is a stored format, so never change a
// value here. Change Field.Default, which is for new installations.
var whenAbsent = Values{
	"cooldown":              "60s",
	"mails_per_hour":        "5",
	"mails_per_day":         "10",
	"mails_per_client_hour": "30",
	"link_lifetime":         "24h",
	"code_lifetime":         "30m",
	"code_guesses":          "5",
	"token_policy":          "reuse",
	"reuse_window":          "30m",
	"public_signup":         "true",
	"block_disposable":      "false",
	"retention":             "90d",
	"product_name":          "Counterfoil",
	"accent_color":          "#0f6b5c",
}

// Decode reads a version as it is stored.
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
	return s, nil
}

// fromStored parses the values, but checks no bounds: a value that an earlier release saved holds as it is.
// So a field's parse function must go on accepting all that it ever accepted. A new restriction belongs in checkBounds.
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

// Change is one value's difference between two versions.
type Change struct {
	Field    Field
	From, To string
}

// HoldsIn reports whether later settings still have the value that the change gave.
func (c Change) HoldsIn(later *Settings) bool { return later.Values[c.Field.Name] == c.To }

// ChangesFrom lists where s differs from earlier settings.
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

// ValuesOver is the edit that turns the current settings into these.
func (s *Settings) ValuesOver(current *Settings) Values {
	values := Values{}
	for _, field := range slices.Concat(Fields, documentsOf(s, current)) {
		values[field.Name] = s.Values[field.Name]
	}
	return values
}

// Detail is one line of a change, short enough to read.
type Detail struct{ Name, From, To string }

// Details has a line for each changed message of a wording, and one line for any other change.
func (c Change) Details() []Detail {
	code := languageOf(c.Field.Name)
	switch {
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

// describeFile gives the size and the start of the checksum, which tells two files of one length apart.
func describeFile(content string) string {
	if content == "" {
		return ""
	}
	return fmt.Sprintf("a file of %d bytes (%.6s)", len(content), Checksum(content))
}
