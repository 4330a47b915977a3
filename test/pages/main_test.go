// Package pages tests the public pages, as a browser without script sees them.
package pages

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
