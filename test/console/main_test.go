// Package console tests the console: signing in, roles, search, diagnosis and what operators do.
package console

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
