package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"

	"counterfoil/internal/ledger"
)

// whenAbsent is what a stored version means by leaving a setting out: what Counterfoil did before the
// setting was first stored. Any other absent setting is empty. This is a stored format, so never change a
// value here. Change Field.Default, which is for new installations.
var whenAbsent = Values{
	"cooldown":              "60s",
	"mails_per_hour":        "5",
	"mails_per_day":         "10",
	"mails_per_client_hour": "30",
	"link_lifetime":         "24h",
	"code_lifetime":         "30m",
	"code_guesses":          "5",
	"token_policy":          "reuse",
	"reuse_window":          "30m",
	"public_signup":         "true",
	"block_disposable":      "false",
	"retention":             "90d",
	"product_name":          "Counterfoil",
	"accent_color":          "#0f6b5c",
}

// whenUnreadable keeps a value that we don't understand from opening the service to strangers.
var whenUnreadable = Values{"public_signup": "false"}

// Decode reads a version as it is stored.
func Decode(app ledger.AppID, version int, content []byte) (*Settings, error) {
	var values Values
	if err := json.Unmarshal(content, &values); err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s := fromStored(values)
	s.App = app
	s.Version = version
	return s, nil
}

// fromStored refuses nothing, since another release may have saved the values, and every request needs them.
// A value outside today's bounds holds as it is. One that can't be read is listed in Unreadable, and
// counts as absent, unless whenUnreadable has a safer value.
// Values keeps those, and any names that this release doesn't know, so that a save loses nothing.
func fromStored(stored Values) *Settings {
	s := &Settings{Values: Values{}, Unreadable: Errors{}}
	maps.Copy(s.Values, stored)
	for _, field := range Fields {
		value, present := stored[field.Name]
		if !present {
			value = whenAbsent[field.Name]
			s.Values[field.Name] = value
		}
		if _, err := field.parse(s, value); err != nil {
			slog.Warn("a stored setting can't be read, and is ignored", "name", field.Name, "error", err)
			s.Unreadable[field.Name] = "can't be read by this release: " + err.Error()
			standIn := cmp.Or(whenUnreadable[field.Name], whenAbsent[field.Name])
			_, _ = field.parse(s, standIn) // tests hold that each of these can be read
		}
	}
	s.readDocuments()
	return s
}
