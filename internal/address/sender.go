package address

import (
	"net/mail"
	"strings"
)

// ParseSender reads an address, with or without a name before it, as in Acme <verify@acme.example>.
func ParseSender(typed string) (sender mail.Address, err error) {
	parsed, err := Parse(typed)
	if err != nil {
		return mail.Address{}, err
	}
	if name, _, named := strings.Cut(typed, "<"); named {
		sender.Name = strings.Trim(name, `" `)
	}
	sender.Address = parsed.String()
	return sender, nil
}
