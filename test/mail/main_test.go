// Package mail tests delivery to relays, outages, reminders, bounces and blocks.
package mail

import (
	"testing"

	. "counterfoil/test/bed"
)

const ana = "ana@example.com"

func TestMain(m *testing.M) { Main(m) }
