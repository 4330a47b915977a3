package verification_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"counterfoil/internal/verification"
	. "counterfoil/test/bed"
)

// history plays the same presses under any cooldown.
func history(t *testing.T, cooldown string) *verification.Service {
	t.Helper()
	service, db := newService(t)
	db.Set("cooldown=" + cooldown)
	dice := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		// Steps of five minutes, so that the real seconds that pass decide nothing.
		db.Advance(time.Duration(dice.IntN(3)) * 5 * time.Minute)
		person := dice.IntN(12)
		Must(service.Create(t.Context(), newCaller(), fmt.Sprint(person), verification.Form{Email: fmt.Sprintf("box%d+%d@example.com", person%8, person)}))(t)
	}
	return service
}

func TestPreviewReproducesRealDecisions(t *testing.T) {
	short, long := history(t, "10m"), history(t, "20m,1h,3h")
	preview := func(of, under *verification.Service) verification.Preview {
		return Must(of.Preview(t.Context(), Must(under.Settings.Current(t.Context(), under.DB.Queries))(t)))(t)
	}
	for _, service := range []*verification.Service{short, long} {
		own := preview(service, service)
		Equal(t, "under its own settings", own, verification.Preview{Presses: 200, Actual: own.Actual, Then: own.Actual})
	}
	longer, shorter := preview(short, long), preview(long, short)
	Equal(t, "what a longer cooldown would have done", longer.Then, shorter.Actual)
	Equal(t, "what a shorter one would have done", shorter.Then, longer.Actual)
	Equal(t, "the two differ", longer.Then.Mails < longer.Actual.Mails, true)
}
