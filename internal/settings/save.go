package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/mail/layout"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/queries"
)

// PublicURLLag is the longest that a node may take to learn an app's new public URL. Nodes cache the public URLs, because
// they need them to route a request, before they know which app's settings to read.
const PublicURLLag = time.Second

// Edit is a request to change settings.
type Edit struct {
	Values Values
	// Base is the version that the editor was looking at. The edit is refused if a newer version has been saved since. Zero
	// skips this check.
	Base int
	// Owner says that the editor may change the settings that are for owners only.
	Owner bool
	Act   auditlog.Act
	// NeedsNote makes the edit fail unless Act has a reason.
	NeedsNote bool
	// ConsoleURLs lists the URLs at which operators reach the console. It is called only if the edit gives
	// the app a new public URL, and may be nil for an edit that cannot do that.
	ConsoleURLs func() ([]string, error)
}

// Saved is the result of an edit: the app's newest version and what changed. If nothing changed, no version was added.
type Saved struct {
	*Settings
	Changes []Change
}

// Warning describes the effects of the saved changes that their author may not expect. It returns "" if there are none.
func (s Saved) Warning() string {
	if len(s.Changes) == 0 {
		return ""
	}
	var warnings []string
	for _, change := range s.Changes {
		if warning := s.warningFor(change); warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return cmp.Or(strings.Join(warnings, " "), s.ReminderWarning())
}

func (s *Settings) warningFor(change Change) string {
	switch name := change.Field.Name; {
	case name == Stylesheet && loadsAFile.MatchString(change.To):
		return "The pages load no font or further style sheet, and images only from their own origin and the logo's. Any other URL in it is blocked."
	case name == MailLayout:
		return layout.Warning(change.To)
	case name == "allowed_domains" && change.From == "":
		return "From now on, only addresses at the allowed domains can be verified or invited. Every other domain is refused."
	}
	return s.overriddenMailWordsWarning(change.Field.Name)
}

// ReminderWarning returns a warning if the first reminder falls within the cooldown and would be suppressed, and otherwise "".
func (s *Settings) ReminderWarning() string {
	if len(s.RemindAfter) == 0 || s.RemindAfter[0] >= s.Cooldowns[0] {
		return ""
	}
	return "A reminder after " + FormatDuration(s.RemindAfter[0]) + " is within the cooldown, and so will be suppressed."
}

// Save stores the edit as a new version, unless it changes nothing. It returns only once every node uses the new version,
// so after a change of the public URL it waits for PublicURLLag.
func (st *Store) Save(ctx context.Context, app ledger.AppID, edit Edit) (Saved, error) {
	var current *Settings
	saved, err := postgres.InTx(ctx, st.db, func(tx *postgres.Tx) (_ Saved, err error) {
		if err := Lock(ctx, tx); err != nil {
			return Saved{}, err
		}
		if current, err = st.In(tx).Current(ctx, app); err != nil {
			return Saved{}, err
		}
		return SaveOver(ctx, tx, current, edit)
	})
	if err == nil && saved.PublicURL != current.PublicURL {
		time.Sleep(PublicURLLag)
	}
	return saved, err
}

// Check returns what an edit would change, or the error with which Save would refuse it. It saves nothing.
func (st *Store) Check(ctx context.Context, app ledger.AppID, edit Edit) ([]Change, error) {
	current, err := st.Current(ctx, app)
	if err != nil {
		return nil, err
	}
	checked, err := edit.check(ctx, st.reader, current)
	return checked.changes, err
}

// Lock takes the lock that a transaction must hold to add a settings version. All apps share the lock, because their
// version numbers come from one sequence.
func Lock(ctx context.Context, tx *postgres.Tx) error {
	if err := tx.LockNamed(ctx, "settings"); err != nil {
		return fmt.Errorf("lock the settings: %w", err)
	}
	return nil
}

// SaveOver saves an edit in the caller's transaction. The caller must have called Lock, and then read the current version.
func SaveOver(ctx context.Context, tx *postgres.Tx, current *Settings, edit Edit) (Saved, error) {
	checked, err := edit.check(ctx, tx.Queries, current)
	if err != nil {
		return Saved{}, err
	}
	next, changes := checked.next, checked.changes
	if len(changes) == 0 {
		return Saved{Settings: current}, nil
	}
	if next.PublicURL != current.PublicURL {
		if err := tx.AppSetPublicURL(ctx, next.PublicURL, next.App); err != nil {
			return Saved{}, fmt.Errorf("give the app its public URL: %w", err)
		}
	}
	if next.Version, err = insertVersion(ctx, tx, next, edit.Act); err != nil {
		return Saved{}, err
	}
	// Both variants of a running experiment get the change, so that they still differ only in the tested values.
	if checked.treatment != nil {
		if err := checked.treatment.Begin(ctx, tx, next, edit.Act.Actor); err != nil {
			return Saved{}, err
		}
	}
	var names []string
	for _, change := range changes {
		names = append(names, change.Field.Name)
	}
	subject := fmt.Sprintf("version %d: %s", next.Version, strings.Join(names, ", "))
	return Saved{Settings: next, Changes: changes}, edit.Act.RecordIn(ctx, tx, next.App, auditlog.SettingsChange, subject)
}

// StoreFirst stores a new app's first settings version: the defaults, with the app's name as product_name.
func StoreFirst(ctx context.Context, tx *postgres.Tx, app ledger.App, author string) error {
	first, err := Defaults().With(Values{"product_name": app.Name})
	if err != nil {
		return err
	}
	first.App = app.ID
	if err := Lock(ctx, tx); err != nil {
		return err
	}
	_, err = insertVersion(ctx, tx, first, auditlog.Act{Actor: author, Reason: "The defaults"})
	return err
}

func insertVersion(ctx context.Context, tx *postgres.Tx, s *Settings, act auditlog.Act) (version int, err error) {
	content, err := json.Marshal(s.Values)
	if err != nil {
		return 0, fmt.Errorf("encode the settings: %w", err)
	}
	version, err = tx.SettingsInsert(ctx, queries.SettingsInsertParams{
		AppID:      s.App,
		Content:    content,
		Author:     act.Actor,
		Note:       act.Reason,
		Experiment: s.TreatmentOf,
	})
	if err != nil {
		return 0, fmt.Errorf("insert a settings version: %w", err)
	}
	return version, nil
}

// The checks below apply to every edit, from the console or from a command. Each setting's Kind checks its own bounds.

// checkedEdit is an edit that has passed every check and may be saved.
type checkedEdit struct {
	next    *Settings
	changes []Change
	// treatment belongs to the app's running experiment. It is nil if no experiment is running.
	treatment *Treatment
}

// check applies the edit to the current settings in memory, and validates the result. It validates only the values that
// change, so that a value saved under older rules does not block an edit of another setting.
func (edit Edit) check(ctx context.Context, q *queries.Queries, current *Settings) (checkedEdit, error) {
	next, err := current.With(edit.Values)
	if err != nil {
		return checkedEdit{}, err
	}
	changes := next.ChangesFrom(current)
	if len(changes) == 0 {
		return checkedEdit{next: current}, nil
	}
	for _, change := range changes {
		if err := CheckEditor(change.Field.Name, edit.Owner); err != nil {
			return checkedEdit{}, err
		}
	}
	if edit.Base != 0 && edit.Base != current.Version {
		return checkedEdit{}, problem.New(problem.Conflict, "Someone saved version %d while you were editing.", current.Version)
	}
	if err := CheckNote(edit.Act, edit.NeedsNote); err != nil {
		return checkedEdit{}, err
	}
	if next.PublicURL != current.PublicURL && next.PublicURL != "" {
		if err := edit.checkConsoleHost(ctx, q, next.PublicURL); err != nil {
			return checkedEdit{}, err
		}
		if err := checkPublicURLIsFree(ctx, q, next); err != nil {
			return checkedEdit{}, err
		}
	}
	treatment, err := checkAgainstExperiment(ctx, q, next, changes)
	if err != nil {
		return checkedEdit{}, err
	}
	return checkedEdit{next: next, changes: changes, treatment: treatment}, nil
}

// CheckNote refuses an act whose reason can't be the note of a settings version. It refuses an empty reason only if isNeeded.
func CheckNote(act auditlog.Act, isNeeded bool) error {
	if (isNeeded || act.Reason != "") && act.RequireReason() != nil {
		return Errors{"note": "say why, in one line of at most 500 characters"}
	}
	return nil
}

// CheckEditor refuses a new value for a setting that only an owner may change, unless the editor is an owner.
// The rule covers every use of the value: saving it, previewing it, sending a test mail with it, or trying it in an experiment.
func CheckEditor(name string, isOwner bool) error {
	if field, known := fieldNamed(name); known && field.OwnerOnly && !isOwner {
		return problem.New(problem.Forbidden, "Only an owner may change %s.", name)
	}
	return nil
}

// checkConsoleHost keeps an edit from locking everyone out of the console, which is never served on an app's own host.
// It ignores the scheme, as nodes do when they route a request.
func (edit Edit) checkConsoleHost(ctx context.Context, q *queries.Queries, publicURL string) error {
	if edit.ConsoleURLs == nil {
		return nil
	}
	consoleURLs, err := edit.ConsoleURLs()
	if err != nil {
		return refuseOnInstallationsHost(ctx, q, publicURL, err)
	}
	for _, consoleURL := range consoleURLs {
		if sameHost(consoleURL, publicURL) {
			return Errors{"public_url": "the console is on that host, and is never served on an app's own. Leave this empty, or give another host"}
		}
	}
	return nil
}

// refuseOnInstallationsHost returns the given error, refusal, if publicURL is on a host at which the default app has been served. By
// default, the console is on that host. This check is the fallback for a command that was given only the database's URL, and so cannot know
// the console's real host.
func refuseOnInstallationsHost(ctx context.Context, q *queries.Queries, publicURL string, refusal error) error {
	served, err := q.PublicURLsExcept(ctx, []string{})
	if err != nil {
		return fmt.Errorf("read the public URLs that nodes have served: %w", err)
	}
	for _, site := range served {
		if site.Slug == ledger.DefaultSlug && sameHost(site.URL, publicURL) {
			return refusal
		}
	}
	return nil
}

func sameHost(firstURL, secondURL string) bool {
	first, firstErr := url.Parse(firstURL)
	second, secondErr := url.Parse(secondURL)
	return firstErr == nil && secondErr == nil && weburl.CleanHost(first.Host) == weburl.CleanHost(second.Host)
}

func checkPublicURLIsFree(ctx context.Context, q *queries.Queries, s *Settings) error {
	holder, err := postgres.Optional(q.AppWithPublicURL(ctx, s.PublicURL, s.App))
	if err != nil {
		return fmt.Errorf("look for another app with that public URL: %w", err)
	}
	if holder != nil {
		return Errors{"public_url": "the app " + *holder + " has that URL already"}
	}
	return nil
}

// ParseWordingFile returns the messages to store for an imported file. For a language that does not ship with Counterfoil,
// it refuses a file with no translated message, because saving that file would remove the language.
func ParseWordingFile(language, content string) (locale.Messages, error) {
	if err := locale.CheckHeading(language, content); err != nil {
		return nil, err
	}
	imported, err := locale.ParseImport(language, content)
	if err != nil {
		return nil, err
	}
	own := locale.ToStore(language, imported)
	if len(own) == 0 && !slices.Contains(locale.Shipped, language) {
		return nil, errors.New("the file is still all in English: translate a message first")
	}
	return own, nil
}

// CheckThemeFile refuses an empty style sheet or layout, because saving it would remove the one that the app has.
func CheckThemeFile(content string) error {
	if text.Trim(content) == "" {
		return errors.New("the file is empty. To go back to Counterfoil's own, remove the saved one")
	}
	return nil
}
