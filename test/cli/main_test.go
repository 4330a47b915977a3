// Package cli tests the commands, start-up, key rotation, and the recipes in the docs.
package cli

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
