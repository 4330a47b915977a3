package locale

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
)

// maxWanted has room for some twenty languages with their weights. Browsers send a handful.
const maxWanted = 256

// Shorten drops the languages at the end of a list that is longer than any real one. Parsing each takes time and memory.
func Shorten(wanted string) string {
	if len(wanted) <= maxWanted {
		return wanted
	}
	return wanted[:max(strings.LastIndexByte(wanted[:maxWanted], ','), 0)]
}

// offer is the languages that can be chosen.
type offer struct {
	codes   []string
	tags    []language.Tag
	matcher language.Matcher
}

var shippedOffer = sync.OnceValue(func() *offer { return newOffer(Shipped) })

func newOffer(codes []string) *offer {
	o := &offer{codes: codes}
	for _, code := range codes {
		o.tags = append(o.tags, language.Make(code))
	}
	o.matcher = language.NewMatcher(o.tags)
	return o
}

// match returns the best code for a tag or an Accept-Language header, or "" if none fits.
func (o *offer) match(wanted string) string {
	if wanted == "" || slices.Contains(o.codes, wanted) {
		return wanted
	}
	for _, tag := range parseWanted(wanted) {
		if !namesALanguage(tag) {
			continue
		}
		tag = canonical(tag)
		if slices.Contains(o.codes, tag.String()) {
			return tag.String()
		}
		// x/text picks the script and the region. It would also give English for Swahili, ahead of the reader's next choice.
		if _, best, _ := o.matcher.Match(tag); isSameWriting(tag, o.tags[best]) {
			return o.codes[best]
		}
		// Whoever writes Nynorsk has learnt Bokmål too.
		if base, _ := tag.Base(); base.String() == "nn" {
			return "nb"
		}
	}
	return ""
}

// parseWanted gives the tags in order of preference. It reads each alone, so that one unknown code doesn't void the list.
func parseWanted(wanted string) []language.Tag {
	var tags []language.Tag
	weightOf := map[language.Tag]float32{}
	for item := range strings.SplitSeq(Shorten(wanted), ",") {
		code, _, _ := strings.Cut(item, ";")
		parsed, weights, _ := language.ParseAcceptLanguage(withoutEncoding(code) + item[len(code):])
		if len(parsed) == 1 {
			tags = append(tags, parsed[0])
			weightOf[parsed[0]] = max(weightOf[parsed[0]], weights[0])
		}
	}
	slices.SortStableFunc(tags, func(a, b language.Tag) int { return cmp.Compare(weightOf[b], weightOf[a]) })
	return tags
}
