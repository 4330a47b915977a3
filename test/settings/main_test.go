// Package settings tests settings, themes and wording, in the console and in files.
package settings

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
