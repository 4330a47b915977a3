package browser

import (
	"fmt"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestTheSurgeWarningLeadsToTheSignupSetting(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	s.Set("mails_per_client_hour=100")
	AtOnce(40, func(i int) Page {
		return NewAPI(t, s.URL, "").Visitor().SignUp(fmt.Sprintf("stranger%d@example.com", i))
	})
	s.Settle()
	s.DB.Advance(6 * time.Minute)

	b.signIn(s, "owner")
	b.open(s.URL+"/admin", "are surging")
	b.picture("console-surge")
	b.choose("Close the signup form", "Public signup")
}
