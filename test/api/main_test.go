// Package api tests the HTTP API: sending, confirming, listing, erasing, and requests that race.
package api

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
