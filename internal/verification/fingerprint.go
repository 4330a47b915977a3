package verification

import (
	"slices"
	"strings"

	"golang.org/x/text/language"

	"counterfoil/internal/secret"
)

// fingerprintLanguages are the only languages that a create's fingerprint tells apart. Any other counts
// as none. This list and fingerprintLanguage are a stored format, and don't follow the languages that
// ship: if they did, the retry of a stored request for "it" would conflict once Italian is added.
var fingerprintLanguages = []string{"en", "de", "es", "fr", "pt", "ja"}

func fingerprintLanguage(locale string) string {
	// A locale that can't be read has no tags.
	tags, _, _ := language.ParseAcceptLanguage(strings.ReplaceAll(locale, "_", "-"))
	for _, tag := range tags {
		base, confidence := tag.Base()
		if confidence == language.Exact && slices.Contains(fingerprintLanguages, base.String()) {
			return base.String()
		}
	}
	return ""
}

func (st *start) fingerprintFields(typedLocale string) secret.StartFields {
	return secret.StartFields{
		FoldedAddress: st.address.Folded(),
		ReturnURL:     st.returnURL,
		ContinueURL:   st.continueURL,
		State:         st.state,
		Language:      fingerprintLanguage(typedLocale),
		Reverify:      st.reverify,
		Tag:           st.tag,
		AddressChange: st.addressChange,
	}
}
