package layout

import (
	"bytes"
	"fmt"
	"mime/quotedprintable"
)

const (
	// gmailClipsAt is roughly the size in bytes at which Gmail hides the rest of a mail behind "View entire message".
	gmailClipsAt = 102_000
	// roomForWords is an allowance for what a mail adds to its layout: our messages, the links and the plain-text part.
	roomForWords = 6_000
)

// ClipWarning returns a warning if Gmail is likely to clip the mails that have this layout, and otherwise "".
func ClipWarning(layout string) string {
	// A mail travels as quoted-printable, in which an equals sign or a byte outside ASCII takes three bytes.
	var encoded bytes.Buffer
	encoder := quotedprintable.NewWriter(&encoded)
	_, _ = encoder.Write([]byte(layout)) // writing to memory can't fail
	_ = encoder.Close()
	size := encoded.Len() + roomForWords
	if size <= gmailClipsAt {
		return ""
	}
	return fmt.Sprintf("A mail with this layout has about %d kB, and Gmail hides what comes after about %d kB, which may be the button or the code. "+
		"Remove comments, unused CSS and embedded images.", size/1000, gmailClipsAt/1000)
}
