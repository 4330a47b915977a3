// Package webhooks tests webhook events, their signatures and their endpoints.
package webhooks

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
