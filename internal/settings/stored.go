package settings

import (
	"encoding/json"
	"fmt"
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

// Decode reads a version as it is stored.
func Decode(app ledger.AppID, version int, content []byte) (*Settings, error) {
	var values Values
	if err := json.Unmarshal(content, &values); err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s, err := fromStored(values)
	if err != nil {
		return nil, fmt.Errorf("read settings version %d: %w", version, err)
	}
	s.App = app
	s.Version = version
	return s, nil
}

// fromStored parses the values, but checks no bounds: a value that an earlier release saved holds as it is.
// So a field's parse function must go on accepting all that it ever accepted. A new restriction belongs in checkBounds.
func fromStored(stored Values) (*Settings, error) {
	s := &Settings{Values: Values{}}
	maps.Copy(s.Values, stored)
	for _, field := range Fields {
		if _, present := stored[field.Name]; !present {
			s.Values[field.Name] = whenAbsent[field.Name]
		}
		if _, err := field.parse(s, s.Values[field.Name]); err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	s.readDocuments()
	return s, nil
}
