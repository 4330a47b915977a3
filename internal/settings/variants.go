package settings

// While an experiment runs, an app has two versions in force. The control group gets the newest version, and the treatment
// group gets a copy of it with the tested values applied.

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/queries"
)

// Treatment describes a running experiment's treatment: the values under test, and the percentage of new people who get them.
type Treatment struct {
	Experiment int
	Values     Values
	Share      int
	Note       string
	// TimeToVerify is how long each person has to verify. Their outcome is counted once this time has passed since they started.
	TimeToVerify time.Duration
}

// Treatment returns the treatment of the app's running experiment, or nil if no experiment is running.
func (st *Store) Treatment(ctx context.Context, app ledger.AppID) (*Treatment, error) {
	return readTreatment(ctx, st.reader, app)
}

func readTreatment(ctx context.Context, q *queries.Queries, app ledger.AppID) (*Treatment, error) {
	row, err := q.ExperimentRunning(ctx, app)
	if postgres.NoRows(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("look for a running experiment: %w", err)
	}
	treatment := &Treatment{Experiment: row.ID, Share: row.Share, Note: row.Note, TimeToVerify: row.TimeToVerify}
	if err := json.Unmarshal(row.TreatmentValues, &treatment.Values); err != nil {
		return nil, fmt.Errorf("read the values of experiment %d: %w", row.ID, err)
	}
	return treatment, nil
}

// Over returns the given settings with the tested values applied. It does not validate those values again. They were validated when
// the experiment began, and a rule that a later release has added must not block saves or previews of other settings.
func (t Treatment) Over(control *Settings) (*Settings, error) { return control.withChecked(t.Values) }

// Begin stores a version made of the app's newest settings plus the tested values, and makes it the version that the
// treatment group gets. The caller must have called Lock.
func (t Treatment) Begin(ctx context.Context, tx *postgres.Tx, newest *Settings, author string) error {
	treated, err := t.Over(newest)
	if err != nil {
		return err
	}
	treated.TreatmentOf = &t.Experiment
	note := fmt.Sprintf("Experiment %d", t.Experiment)
	if t.Note != "" {
		note += ": " + t.Note
	}
	version, err := insertVersion(ctx, tx, treated, auditlog.Act{Actor: author, Reason: note})
	if err != nil {
		return err
	}
	err = tx.AppSetTreatment(ctx, queries.AppSetTreatmentParams{ID: newest.App, Experiment: &t.Experiment, TreatmentVersion: version, TreatmentShare: t.Share})
	if err != nil {
		return fmt.Errorf("put the experiment in force: %w", err)
	}
	return nil
}

// checkAgainstExperiment refuses changes that would spoil the app's running experiment: a change to a setting under test,
// or too short a retention. It returns the experiment's treatment, or nil if no experiment is running.
func checkAgainstExperiment(ctx context.Context, q *queries.Queries, next *Settings, changes []Change) (*Treatment, error) {
	treatment, err := readTreatment(ctx, q, next.App)
	if treatment == nil {
		return nil, err
	}
	// With a shorter retention, unverified people would be deleted before the experiment has counted them.
	if least := treatment.TimeToVerify + day; next.Retention < least {
		return nil, Errors{"retention": fmt.Sprintf("experiment %d needs at least %s: keep or discard it first", treatment.Experiment, FormatDuration(least))}
	}
	for _, change := range changes {
		if _, isTested := treatment.Values[change.Field.Name]; isTested {
			return nil, Errors{change.Field.Name: fmt.Sprintf("experiment %d is testing this: keep or discard it first", treatment.Experiment)}
		}
	}
	return treatment, nil
}

// Participant holds the facts about a person that determine their variant in an experiment.
type Participant struct {
	App    ledger.AppID
	Origin ledger.Origin
	// Variant is the variant stored in the user's row. It is used only for an API user.
	Variant ledger.Variant
	// Address is the verification's address in folded form. It determines the variant of a hosted signup.
	Address string
}

// ParticipantOf returns the Participant for a user whose verification has this address.
func ParticipantOf(user ledger.User, foldedAddress string) Participant {
	return Participant{App: user.AppID, Origin: user.Origin, Variant: user.Variant(), Address: foldedAddress}
}

// Assign puts a user in the control or the treatment group of the running experiment, by a keyed hash of the user's id. It
// returns the zero Variant if no experiment is running.
func (f InForce) Assign(keys *secret.Keyring, user uuid.UUID) ledger.Variant {
	if f.Experiment == nil {
		return ledger.Variant{}
	}
	return ledger.Variant{Experiment: f.Experiment, IsTreatment: keys.Percentile(*f.Experiment, user) < f.Share}
}

// VariantOf returns a person's group in the running experiment. For a user of the hosted signup form, it is computed from the address
// alone. Anyone can sign up with any address, so a variant that depended on the user's history would reveal who has signed up before.
func (f InForce) VariantOf(keys *secret.Keyring, p Participant) ledger.Variant {
	if p.Origin == ledger.OriginHosted {
		return f.Assign(keys, keys.HostedUserID(p.App, p.Address))
	}
	return p.Variant
}

// VersionFor returns the version of the settings that applies to a participant now.
func (f InForce) VersionFor(keys *secret.Keyring, p Participant) int {
	return f.For(f.VariantOf(keys, p))
}
