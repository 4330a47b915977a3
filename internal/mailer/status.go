package mailer

import (
	"regexp"
	"slices"
)

// enhancedCode matches three numbers with dots between them, unless they are part of a longer run
// such as the IP address 5.1.1.9.
var enhancedCode = regexp.MustCompile(`(?:^|[\s;:#(-])([245]\.\d{1,3}\.\d{1,3})(?:$|[^.\d]|\.\D|\.$)`)

// EnhancedCode returns the RFC 3463 status in a reply, such as 5.1.1, or "" if there is none.
func EnhancedCode(reply string) string {
	match := enhancedCode.FindStringSubmatch(reply)
	if match == nil {
		return ""
	}
	return match[1]
}

var noSuchMailboxStatuses = []string{
	"5.1.1",  // no such mailbox
	"5.1.2",  // no such domain
	"5.1.3",  // the address is malformed
	"5.1.6",  // the mailbox has moved, and left no forwarding address
	"5.1.10", // the domain takes no mail
}

// NoSuchMailbox reports whether a status says that the mailbox or its domain doesn't exist.
func NoSuchMailbox(status string) bool { return slices.Contains(noSuchMailboxStatuses, status) }
