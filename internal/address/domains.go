package address

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"counterfoil/internal/text"
)

// Domains is a sorted list of domains in lower-case ASCII. Each entry also stands for its subdomains.
type Domains []string

// ParseDomains reads a list as people type and paste it. Commas, semicolons and white space separate the entries.
func ParseDomains(typed string) (Domains, error) {
	separators := strings.NewReplacer(";", ",", "､", ",", "、", ",")
	var list Domains
	for _, entry := range text.List(separators.Replace(width.Fold.String(typed))) {
		domain, err := parseEntry(entry)
		if err != nil {
			return nil, fmt.Errorf("%.80q: %w", entry, err)
		}
		list = append(list, domain)
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}

// parseEntry returns the domain of one entry, which may be written as in @example.com, *@example.com or *.example.com.
func parseEntry(entry string) (string, error) {
	if strings.Contains(entry, "/") {
		return "", errors.New("give only the domain, such as example.com, and not a URL")
	}
	if local, domain, hasAt := strings.Cut(entry, "@"); hasAt {
		if !slices.Contains([]string{"", "*", "%"}, local) {
			return "", errors.New("give only the domain, with nothing before the @. To stop the mail to one address, block that address")
		}
		entry = domain
	}
	entry, hasWildcard := strings.CutPrefix(entry, "*.")
	entry, hasLeadingDot := strings.CutPrefix(entry, ".")
	if strings.Contains(entry, "*") {
		return "", errors.New("a * can stand only at the start, as in *.example.com")
	}

	// Checking a subdomain lets a top-level domain pass too.
	const subdomain = "any."
	parsed, err := Parse("anyone@" + subdomain + strings.TrimSuffix(entry, "."))
	if err != nil || strings.ContainsAny(entry, "<>") {
		return "", errors.New("this is not a valid domain name")
	}
	domain := strings.TrimPrefix(parsed.Domain, subdomain)
	// A lone word is more often a mistake, such as "example, com", than a wish to cover a whole top-level domain.
	if !strings.Contains(domain, ".") && !hasWildcard && !hasLeadingDot {
		return "", errors.New("the domain has no dot. For a whole top-level domain, write it as in *.edu")
	}
	return domain, nil
}

// Entries returns the list's entries in the spelling that ParseDomains reads back.
func (d Domains) Entries() []string {
	entries := slices.Clone(d)
	for i, domain := range entries {
		entries[i] = spellEntry(domain)
	}
	return entries
}

func spellEntry(domain string) string {
	if strings.Contains(domain, ".") {
		return domain
	}
	return "*." + domain
}

// match returns the longest entry that is the domain or a parent of it, or "" if there is none.
func (d Domains) match(domain string) string {
	for domain != "" {
		if _, found := slices.BinarySearch(d, domain); found {
			return domain
		}
		_, domain, _ = strings.Cut(domain, ".") // go on with the parent
	}
	return ""
}
