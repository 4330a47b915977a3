package address

import "counterfoil/internal/problem"

// Defect is why an address was refused. The pages translate it by its name.
type Defect string

// The causes.
const (
	Empty         Defect = "empty"
	NoAt          Defect = "no_at"
	Several       Defect = "several"
	Control       Defect = "control"
	Space         Defect = "space"
	Quoted        Defect = "quoted"
	BadLocal      Defect = "bad_local"
	BadDomain     Defect = "bad_domain"
	IPLiteral     Defect = "ip_literal"
	TrailingDot   Defect = "trailing_dot"
	NoDot         Defect = "no_dot"
	NumericEnding Defect = "numeric_ending"
	LocalTooLong  Defect = "local_too_long"
	LabelTooLong  Defect = "label_too_long"
	TooLong       Defect = "too_long"
	Disposable    Defect = "disposable"
)

// Causes has each cause's wording for developers and operators.
var Causes = map[Defect]string{
	Empty:         "The address is empty.",
	NoAt:          "The address has no @.",
	Several:       "The address has more than one @. Give one address.",
	Control:       "The address has a control character, or one that is not valid UTF-8.",
	Space:         "The address has a space or an invisible character inside.",
	Quoted:        "The part before the @ is in quotes, which is not supported.",
	BadLocal:      "The part before the @ is empty, or has a misplaced dot or a character that is not allowed.",
	BadDomain:     "The part after the @ is not a valid domain name.",
	IPLiteral:     "The part after the @ is an IP literal. Give a domain name.",
	TrailingDot:   "The address ends with a dot.",
	NoDot:         "The domain has no dot.",
	NumericEnding: "The top-level domain is numeric.",
	LocalTooLong:  "The part before the @ is too long: over 64 octets.",
	LabelTooLong:  "A label of the domain is too long: over 63 octets.",
	TooLong:       "The address is too long: over 254 octets.",
	Disposable:    "The domain is that of a disposable mail service.",
}

func (c Defect) Error() string { return Causes[c] }

// Unwrap lets errors.As find an invalid_email problem in every cause, so a handler can return one as it is.
func (c Defect) Unwrap() error { return &problem.Error{Code: problem.InvalidEmail, Detail: Causes[c]} }
