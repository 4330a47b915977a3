package settings

import (
	"slices"
	"time"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
)

// Group is a section of the settings form.
type Group string

// The groups, in the form's order.
const (
	Pacing      Group = "Cooldown and budgets"
	Reminders   Group = "Reminders"
	Credentials Group = "Links and codes"
	Lifetimes   Group = "Lifetimes of single-use links and codes"
	Access      Group = "Signup and integration"
	Branding    Group = "Branding"
	// The form shows a MailWords setting only while it has a value, because a language's wording can change the same messages.
	MailWords Group = "Mail wording"
)

// Field describes one setting, for parsing and for the form.
type Field struct {
	Name  string
	Label string
	// Default is what a new installation starts with. For a version that lacks the setting, see whenAbsent.
	Default   string
	Help      string
	Group     Group
	OwnerOnly bool
	// HasVariable is true if an environment variable supplies the value while the setting is empty.
	HasVariable bool
	// exportCommand is the subcommand that prints this setting, if the setting is a document.
	exportCommand string
	Kind
}

// Fields lists every setting except the documents, whose values are whole files.
var Fields = slices.Concat([]Field{
	{
		// Records of sent mail are kept for only a day, so a cooldown cannot be longer than a day.
		Name:    "cooldown",
		Label:   "Cooldown",
		Default: "60s",
		Group:   Pacing,
		Help:    "The wait after a mail to an address. With a list such as 30s,2m,5m it grows with each mail, and the last repeats.",
		Kind:    durations(time.Second, day, func(s *Settings) *[]time.Duration { return &s.Cooldowns }),
	}, {
		Name:    "mails_per_hour",
		Label:   "Mails per mailbox and hour",
		Default: "5",
		Group:   Pacing,
		Help:    "Plus tags and Gmail dots share one budget. Hosted signups and API users are counted apart.",
		Kind:    count(1_000_000, "mails", func(s *Settings) *int { return &s.MailsPerHour }),
	}, {
		Name:    "mails_per_day",
		Label:   "Mails per mailbox and day",
		Default: "10",
		Group:   Pacing,
		Help:    "The same budget, over 24 hours.",
		Kind:    count(1_000_000, "mails", func(s *Settings) *int { return &s.MailsPerDay }),
	}, {
		Name:    "mails_per_client_hour",
		Label:   "Mails per client and hour",
		Default: "30",
		Group:   Pacing,
		Help:    "Per IP address, or IPv6 /64. It applies to the API only where client_ip is given.",
		Kind:    count(1_000_000, "mails", func(s *Settings) *int { return &s.MailsPerClientHour }),
	}, {
		Name:  "remind_after",
		Label: "Remind after",
		Group: Reminders,
		Help:  "Up to two times after a verification's start, such as 2h,48h. Only those who start from now on are reminded. Empty means never.",
		Kind:  reminderTimes(),
	}, {
		Name:    "link_lifetime",
		Label:   "Link lifetime",
		Default: "24h",
		Group:   Credentials,
		Help:    "How long the link that verifies an address works. An undelivered mail is retried for as long.",
		Kind:    lifetimeKind(ledger.PurposeVerify),
	}, {
		Name:    "code_lifetime",
		Label:   "Code lifetime",
		Default: "30m",
		Group:   Credentials,
		Help:    "How long the six-digit code that verifies an address works. It never outlives its link.",
		Kind:    duration(time.Second, 30*day, func(s *Settings) *time.Duration { return &s.CodeLifetime }),
	}, {
		Name:      "code_guesses",
		Label:     "Guesses per code",
		Default:   "5",
		Group:     Credentials,
		OwnerOnly: true,
		Help:      "Three times as many wrong codes in a day turn a mailbox's six-digit codes off. The link still works.",
		Kind:      count(100, "guesses", func(s *Settings) *int { return &s.CodeGuesses }),
	}, {
		Name:    "token_policy",
		Label:   "What a resend carries",
		Default: "reuse",
		Group:   Credentials,
		Help:    "With reuse, the same link and code, so that a late first mail still works. With rotate, new ones.",
		Kind:    choice([]string{string(Reuse), string(Rotate)}, func(s *Settings, v string) { s.TokenPolicy = Policy(v) }),
	}, {
		Name:    "reuse_window",
		Label:   "Reuse window",
		Default: "30m",
		Group:   Credentials,
		Help:    "For how long after its issue a token is reused. Later resends rotate.",
		Kind:    duration(time.Second, 30*day, func(s *Settings) *time.Duration { return &s.ReuseWindow }),
	}, {
		Name:      "public_signup",
		Label:     "Public signup",
		Default:   "false",
		Group:     Access,
		OwnerOnly: true,
		Help:      "Whether anyone may use the hosted signup form. Leave it off if only the API starts verifications.",
		Kind:      onOrOff(func(s *Settings) *bool { return &s.PublicSignup }),
	}, {
		Name:    "block_disposable",
		Label:   "Refuse disposable domains",
		Default: "false",
		Group:   Access,
		Help:    "Refuses addresses at throwaway mail services.",
		Kind:    onOrOff(func(s *Settings) *bool { return &s.BlockDisposable }),
	}, {
		Name:  "blocked_domains",
		Label: "Blocked domains",
		Group: Access,
		Help:  "Refuses to verify or invite an address at these domains or their subdomains. Sign-ins and resets still work.",
		Kind:  domainList(func(s *Settings) *address.Domains { return &s.BlockedDomains }),
	}, {
		Name:  "allowed_domains",
		Label: "Allowed domains",
		Group: Access,
		Help:  "Only addresses at these domains or their subdomains can be verified or invited. Empty allows every domain.",
		Kind:  domainList(func(s *Settings) *address.Domains { return &s.AllowedDomains }),
	}, {
		Name:      "return_urls",
		Label:     "Return URLs",
		Group:     Access,
		OwnerOnly: true,
		Help:      "Where a browser may be sent after proof. Scheme, host, port and path must match; the query is kept. A mobile app's own scheme is allowed.",
		Kind:      Kind{Bounds: "URLs, separated by commas", parse: parseReturnURLs, checkSpelling: refuseWildcard},
	}, {
		Name:      "app_url",
		Label:     "App URL",
		Group:     Access,
		OwnerOnly: true,
		Help:      "Where “Continue to” leads a person who has no result to bring. Empty means the origin of the return URL.",
		Kind:      optionalURL("A URL, or empty", func(s *Settings) *string { return &s.AppURL }),
	}, {
		Name:      "link_url",
		Label:     "Link URL",
		Group:     Access,
		OwnerOnly: true,
		Help: "For an app with its own confirmation page. Empty means the hosted page, which hosted signups always use. " +
			"Purposes other than verify use it only if it also has {purpose}.",
		Kind: Kind{Bounds: "A URL with {token} in it", parse: parseLinkURL},
	}, {
		Name:        "public_url",
		Label:       "Public URL",
		Group:       Access,
		OwnerOnly:   true,
		HasVariable: true,
		Help: "What this app's links begin with. It may have a path. " +
			"After a change, the earlier URL is still served for the links that are out. Empty means the installation's.",
		Kind: Kind{Bounds: "A URL, or empty", parse: parsePublicURL},
	}, {
		Name:        "mail_from",
		Label:       "Sender",
		Group:       Access,
		OwnerOnly:   true,
		HasVariable: true,
		Help:        "Whom this app's mail comes from. The relay must allow it. Empty means the installation's.",
		Kind:        Kind{Bounds: "An email address, with or without a name, or empty", parse: parseMailFrom},
	}, {
		Name:      "retention",
		Label:     "Retention",
		Default:   "90d",
		Group:     Access,
		OwnerOnly: true,
		Help:      "How long commands, receipts and tokens are kept. Idempotency keys hold for as long.",
		Kind:      duration(7*day, 3650*day, func(s *Settings) *time.Duration { return &s.Retention }),
	}, {
		Name:    "product_name",
		Label:   "Product name",
		Default: "Counterfoil",
		Group:   Branding,
		Help:    "Shown on every public page and in the mail.",
		Kind:    line(1, 60, func(s *Settings) *string { return &s.ProductName }),
	}, {
		Name:  "logo_url",
		Label: "Logo",
		Group: Branding,
		Help:  "Shown 32 pixels high beside the name. Use a PNG: many mail programs don't show SVG. Give the image's own URL, not one that redirects.",
		Kind:  optionalURL("The URL of an image, or empty", func(s *Settings) *string { return &s.LogoURL }),
	}, {
		Name:    "accent_color",
		Label:   "Accent colour",
		Default: "#0f6b5c",
		Group:   Branding,
		Help:    "For buttons. Their text turns black or white to stay readable.",
		Kind:    Kind{Bounds: "Like #0f6b5c", parse: parseColor},
	}, {
		Name:  "support_address",
		Label: "Support address",
		Group: Branding,
		Help:  "Shown on the pages and in the mail, and where replies go. Empty means that they show no address to write to.",
		Kind:  Kind{Bounds: "An email address, or empty", parse: parseSupportAddress},
	}, {
		Name:  "mail_footer",
		Label: "Mail footer",
		Group: Branding,
		Help:  "Plain text at the end of every mail, in every language, such as the company's name and postal address.",
		Kind:  line(0, 500, func(s *Settings) *string { return &s.MailFooter }),
	}, {
		Name:  "privacy_url",
		Label: "Privacy notice",
		Group: Branding,
		Help:  "Linked at the foot of every page and mail.",
		Kind:  optionalURL("A URL, or empty", func(s *Settings) *string { return &s.PrivacyURL }),
	},
}, lifetimeFields(), mailWordFields())

func fieldNamed(name string) (Field, bool) {
	i := slices.IndexFunc(Fields, func(field Field) bool { return field.Name == name })
	if i < 0 {
		return documentNamed(name)
	}
	return Fields[i], true
}
