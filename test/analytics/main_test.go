// Package analytics tests the overview's counts and experiments.
package analytics

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
