package text

// A layout or a translation that comes from another tool may still have that tool's merge tags, which nothing here fills in.

import (
	"regexp"
	"strings"
)

// mergeTag matches the merge tags of mail services and template languages. It leaves out {name} and {{ name }}, which
// the callers find when they check their own placeholders.
var mergeTag = regexp.MustCompile(strings.Join([]string{
	`\*\|\w[^|]*\|\*`,                   // Mailchimp: *|UNSUB|*
	`%%[\w=\[][^%]*(?:%%)?`,             // Salesforce Marketing Cloud: %%name%%
	`<%[ =#@-]*[A-Za-z@][^%]*(?:%>)?`,   // SendGrid, ERB and EJS: <%= name %>
	`<\?(?:php|=)`,                      // PHP
	`\[\[[^\[\]]+\]\]`,                  // Mailjet and Constant Contact: [[UNSUB_LINK]]
	`\[\w+, *fallback=[^\]]*\]`,         // Campaign Monitor and Sendy: [firstname,fallback=you]
	`\{(?:[$!] *[A-Za-z!]|##)[^{}]*\}`,  // MailerLite, AWeber and Cognito: {$name}, {!name}, {####}
	`[$%]\{[A-Za-z][^{}:;]*\}`,          // FreeMarker and Rails: ${name}, %{name}
	`~[A-Z]\w+\.\w+~`,                   // Keap: ~Contact.FirstName~
	`\$[A-Z][A-Z_]{2,}\$`,               // Dotdigital: $UNSUB$
	`@@\w+@@`,                           // Auth0: @@name@@
	`\[%[ +-]*[A-Za-z][^%]*%\]`,         // Template Toolkit: [% name %]
	`\B%(?:\d+\$|\(\w+\))?(?:[sd]\b|@)`, // printf, as in gettext, Android and iOS: %s, %1$s, %(name)s, %@
	// Campaign Monitor, Sendy and SendGrid also put a few fixed names in brackets.
	`(?i:[\[<](?:unsubscribe|unsubscribe_preferences|preferences|webversion|weblink|forwardtoafriend|currentyear|firstname|lastname|fullname)[\]>])`,
}, "|"))

var (
	// percentTag matches the tags of Mailgun and ActiveCampaign, such as %recipient.name%, and the two characters that follow.
	percentTag = regexp.MustCompile(`(%[A-Za-z][\w.-]+%)(?:[[:xdigit:]]{2})?`)
	// percentEncoded matches the parts of a URL that percentTag also matches, such as %C3%A9 and %A9t%C3.
	percentEncoded = regexp.MustCompile(`^%[[:xdigit:]]{2}(?:%|.*%[[:xdigit:]]{2})$`)
)

// FindMergeTag returns a merge tag of another tool that is in a line of text, or "" if there is none.
func FindMergeTag(line string) string {
	if found := mergeTag.FindString(line); found != "" {
		return found
	}
	for _, match := range percentTag.FindAllStringSubmatch(line, -1) {
		if !percentEncoded.MatchString(match[0]) {
			return match[1]
		}
	}
	return ""
}
