package layout

import _ "embed"

// Starter is a plain layout with every part, for an app to begin from.
//
//go:embed starter.html
var Starter string
