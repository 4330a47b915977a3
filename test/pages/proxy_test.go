package pages

import (
	"fmt"
	"testing"

	. "counterfoil/test/bed"
)

func TestPeopleBehindAProxyHaveTheirOwnBudgetsWithNothingSet(t *testing.T) {
	s := ParallelSite(t)

	for i := range 32 {
		s.Visitor("X-Forwarded-For", fmt.Sprint("198.51.100.", i)).SignUp(fmt.Sprintf("a%d@example.com", i))
	}

	s.DB.Expect("- 32", reasons)
}

func TestOnlyTheAddressThatTheOneProxyAddedCountsWithNothingSet(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=1")

	// The client is on a private network itself, and has written the first address.
	for i := range 3 {
		s.Visitor("X-Forwarded-For", fmt.Sprintf("198.51.100.%d, 10.1.1.1", i)).SignUp(fmt.Sprintf("a%d@example.com", i))
	}

	s.DB.Expect("client_limit 2, - 1", reasons)
}

func TestNoForwardedAddressCountsWhenTrustedProxiesIsNone(t *testing.T) {
	s := ParallelSite(t, "COUNTERFOIL_TRUSTED_PROXIES=None")
	s.Set("mails_per_client_hour=1")

	for i := range 3 {
		s.Visitor("X-Forwarded-For", fmt.Sprint("198.51.100.", i)).SignUp(fmt.Sprintf("a%d@example.com", i))
	}

	s.DB.Expect("client_limit 2, - 1", reasons)
}
