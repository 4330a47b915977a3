package pages

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// SQL works out the outcome that is recorded, and Go works out the page, so this test holds the two together.
func TestAVisitIsRecordedWithTheOutcomeThatItsPageShows(t *testing.T) {
	s := ParallelSite(t)
	receipt, first := s.Begin("1", ana)
	v := s.Visitor()

	v.Open(first.Link).Says(200, ana)
	s.DB.Advance(25 * time.Hour)
	v.Open(first.Link).Says(410, "expired")
	s.Resend(receipt)
	second := s.Relay.Await(ana, 2)
	v.Open(first.Link).Want(410)
	v.Follow(second)
	v.Open(second.Link).Want(410)
	v.Open(second.Link + "/outcome").Want(410)

	s.DB.Expect("visit live, visit token_expired, visit token_revoked, visit live, link confirmed, visit token_used", Uses)
}
