package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

// PublicURLLag is how long a node may take to learn of an app's new public URL. It needs that before it has
// a route for the request, and so can't read it with the other settings.
const PublicURLLag = time.Second

// Edit is a request to change settings.
type Edit struct {
	Values Values
	// Base is the version that the editor saw. If it is no longer the newest, the edit is refused.
	// Zero means whichever is the newest.
	Base int
	// Owner says that the editor may change the settings that are for owners only.
	Owner bool
	Act   auditlog.Act
	// NeedsNote refuses a change whose Act doesn't say why.
	NeedsNote bool
	// ConsoleURLs lists the URLs at which operators reach the console. It is called only if the edit gives
	// the app a new public URL, and may be nil for an edit that cannot do that.
	ConsoleURLs func() ([]string, error)
}

// Saved is an app's newest version, with what an edit changed. With no changes, there is no new version.
type Saved struct {
	*Settings
	Changes []Change
}

// Warning says what a change does that its author may not expect, or is "".
func (s Saved) Warning() string {
	for _, change := range s.Changes {
		if change.Field.Name == Stylesheet && loadsAFile.MatchString(change.To) {
			return "The pages load no font or further style sheet, and images only from their own origin and the logo's. Any other URL in it is blocked."
		}
		if warning := s.hiddenMailWords(change.Field.Name); warning != "" {
			return warning
		}
	}
	if len(s.Changes) == 0 {
		return ""
	}
	return s.ReminderWarning()
}

// ReminderWarning is "" unless the cooldown would suppress the first reminder.
func (s *Settings) ReminderWarning() string {
	if len(s.RemindAfter) == 0 || s.RemindAfter[0] >= s.Cooldowns[0] {
		return ""
	}
	return "A reminder after " + FormatDuration(s.RemindAfter[0]) + " is within the cooldown, and so will be suppressed."
}

// Save adds a version, unless the edit changes nothing. It returns once the version holds on every node.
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

// Lock comes before any new version. It is one for all apps, as they share the numbers of their versions.
func Lock(ctx context.Context, tx *postgres.Tx) error {
	if err := tx.LockNamed(ctx, "settings"); err != nil {
		return fmt.Errorf("lock the settings: %w", err)
	}
	return nil
}

// SaveOver is Save for a caller that holds the lock, and has read the current version under it.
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

// StoreFirst gives a new app the defaults, under its own name.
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
