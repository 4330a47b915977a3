package settings

// The checks that a change of settings must pass, whether it comes from the console or from a command.
// The bounds of each single value are in its Kind.

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/postgres"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/queries"
)

// checkedEdit is an edit that may be saved.
type checkedEdit struct {
	next    *Settings
	changes []Change
	// trial is the app's running experiment, or nil.
	treatment *Treatment
}

// check applies the edit to the current settings. It judges only the values that change, so that
// a value that was saved under other rules does not block an edit of another setting.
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
	hasNote := edit.Act.Reason != ""
	if (edit.NeedsNote || hasNote) && edit.Act.RequireReason() != nil {
		return checkedEdit{}, Errors{"note": "say why, in one line of at most 500 characters"}
	}
	if next.PublicURL != current.PublicURL && next.PublicURL != "" {
		if err := edit.checkConsoleHost(ctx, q, next.PublicURL); err != nil {
			return checkedEdit{}, err
		}
		if err := checkPublicURLIsFree(ctx, q, next); err != nil {
			return checkedEdit{}, err
		}
	}
	treatment, err := treatmentBeside(ctx, q, next, changes)
	if err != nil {
		return checkedEdit{}, err
	}
	return checkedEdit{next: next, changes: changes, treatment: treatment}, nil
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

// refuseOnInstallationsHost is for a command that was given only the database's URL, and so cannot know where the console is.
// By default it is on the installation's host, so only a public URL on a host that the default app has used is refused.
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
	imported, err := locale.ParseImport(content)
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
