package verification

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"counterfoil/internal/ledger"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
)

const (
	maxContext     = 255
	maxDescription = 300
)

// terms say what a proof is for, and how it may be given. The purpose and the context never change. The description and the
// methods change only together with the token, so that a mail's link and code prove what that mail said.
type terms struct {
	purpose     ledger.Purpose
	context     string
	description string
	methods     ledger.MethodSet
}

// parseTerms checks the terms of a create request. A hosted signup is always for verify, and can choose only its methods.
func parseTerms(form Form, origin ledger.Origin) (t terms, err error) {
	if origin == ledger.OriginHosted {
		form = Form{Methods: form.Methods}
	}
	if t.purpose, err = ParsePurpose(form.Purpose); err != nil {
		return terms{}, err
	}
	if form.AddressChange && t.purpose.IsSingleUse() {
		return terms{}, problem.New(problem.InvalidField, "address_change is only for the purpose verify.")
	}
	if t.context, err = parseContext(form.Context, t.purpose); err != nil {
		return terms{}, err
	}
	if t.description, err = parseDescription(form.Description); err != nil {
		return terms{}, err
	}
	t.methods, err = parseMethods(form.Methods, t.purpose)
	return t, err
}

// ParsePurpose returns the purpose with this name, or verify if the name is empty.
func ParsePurpose(name string) (ledger.Purpose, error) {
	if name == "" {
		return ledger.PurposeVerify, nil
	}
	names := ledger.PurposeNames(func(ledger.Purpose) bool { return true })
	if !slices.Contains(names, name) {
		return "", problem.New(problem.InvalidField, "purpose must be one of %s.", strings.Join(names, ", "))
	}
	return ledger.Purpose(name), nil
}

func parseContext(given string, purpose ledger.Purpose) (string, error) {
	switch {
	case given != "" && !purpose.IsSingleUse():
		return "", problem.New(problem.InvalidField, "The purpose %s takes no context. Did you leave out purpose?", purpose)
	case given == "" && purpose.Rules().NeedsContext:
		return "", problem.New(problem.InvalidField, "The purpose %s needs a context, which says what the proof is for.", purpose)
	case !text.Plain(given, maxContext):
		return "", problem.New(problem.InvalidField, "context has at most %d characters, and no controls.", maxContext)
	}
	return given, nil
}

// parseDescription refuses text that could pass for a link or disturb the text around it. The app's users may choose the
// description, and it is mailed in the app's name.
func parseDescription(given string) (string, error) {
	changesLayout := func(r rune) bool { return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	if !text.Plain(given, maxDescription) || strings.ContainsFunc(given, changesLayout) {
		const rule = "description is one line of at most %d characters, with no control or bidirectional characters."
		return "", problem.New(problem.InvalidField, rule, maxDescription)
	}
	asSeen := strings.Map(func(r rune) rune {
		if text.Invisible(r) && !unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(given))
	if strings.Contains(asSeen, "://") || strings.Contains(asSeen, "www.") {
		return "", problem.New(problem.InvalidField, "description may not hold a link, so it may have neither :// nor www. in it.")
	}
	return text.Trim(given), nil
}

func parseMethods(given []string, purpose ledger.Purpose) (ledger.MethodSet, error) {
	if given == nil {
		return purpose.Rules().DefaultMethods, nil
	}
	switch distinct := slices.Compact(slices.Sorted(slices.Values(given))); {
	case slices.Equal(distinct, []string{"code", "link"}):
		return ledger.LinkAndCode, nil
	case slices.Equal(distinct, []string{"link"}):
		return ledger.LinkOnly, nil
	case slices.Equal(distinct, []string{"code"}):
		return ledger.CodeOnly, nil
	}
	return "", problem.New(problem.InvalidField, `methods must be ["link"], ["code"] or ["link", "code"].`)
}

// purpose returns the purpose that the caller expects.
func (by Presenter) purpose() ledger.Purpose {
	if by.Purpose == "" {
		return ledger.PurposeVerify
	}
	return by.Purpose
}

// check refuses a request that could match no verification. unknown is the code for a proof that does not match.
func (by Presenter) check(unknown problem.Code) error {
	if err := checkKey(by.Key); err != nil {
		return err
	}
	purpose, err := ParsePurpose(string(by.Purpose))
	switch {
	case err != nil:
		return err
	case by.Context == "" && purpose.Rules().NeedsContext && !by.Browser:
		return problem.New(unknown, "A proof for the purpose %s is accepted only with the context that it was created with.", purpose)
	case !text.Plain(by.Context, maxContext):
		return problem.New(unknown, "No proof has this context: a context has at most %d characters, and no controls.", maxContext)
	}
	return nil
}

// expects reports whether a verification is the kind of proof that the caller takes it for. TokensConsume and the queries for
// results test the same in SQL.
func (by Presenter) expects(v ledger.Verification) bool {
	return v.Purpose == by.purpose() && (by.Context == "" || by.Context == v.Context)
}
