package settings

// While an experiment runs, an app has two versions in force: its newest, and that with the proposed values on top.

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

// Treatment is the proposed side of a running experiment.
type Treatment struct {
	Experiment int
	Values     Values
	Share      int
	Note       string
	// TimeToVerify is how long after their start a person is counted.
	TimeToVerify time.Duration
}

// Treatment is nil unless the app has an experiment running.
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

// Begin makes the trial's version from an app's newest, and puts it in force. The caller holds the lock.
func (t Treatment) Begin(ctx context.Context, tx *postgres.Tx, newest *Settings, author string) error {
	treated, err := newest.With(t.Values)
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

// checkAgainstExperiment returns the running trial, if any. It refuses a change that would spoil it.
func checkAgainstExperiment(ctx context.Context, q *queries.Queries, next *Settings, changes []Change) (*Treatment, error) {
	treatment, err := readTreatment(ctx, q, next.App)
	if treatment == nil {
		return nil, err
	}
	// Pruning would take the unverified before they are counted.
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

// Which version of the settings a person gets while an experiment runs.

// Participant is a person, as far as the choice of their variant needs to know them.
type Participant struct {
	App    ledger.AppID
	Origin ledger.Origin
	// Variant is the variant that is stored with the user. It decides for an API user.
	Variant ledger.Variant
	// Address is the verification's, as it is compared. It decides for a hosted signup.
	Address string
}

// ParticipantOf is the user of a verification with this address.
func ParticipantOf(user ledger.User, foldedAddress string) Participant {
	return Participant{App: user.AppID, Origin: user.Origin, Variant: user.Variant(), Address: foldedAddress}
}

// Assign chooses a variant of the running experiment by a keyed hash of a user's id. With no experiment, it is zero.
func (f InForce) Assign(keys *secret.Keyring, user uuid.UUID) ledger.Variant {
	if f.Experiment == nil {
		return ledger.Variant{}
	}
	return ledger.Variant{Experiment: f.Experiment, IsTreatment: keys.Percentile(*f.Experiment, user) < f.Share}
}

// VariantOf returns the variant that a participant gets now. Anyone can sign any address up, so a hosted signup's variant
// follows from the address alone. If it depended on the user's history, the page would show who is known.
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
