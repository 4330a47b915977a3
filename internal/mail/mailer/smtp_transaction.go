package mailer

// This file has the SMTP commands that send one mail over an open connection. They bypass the SMTP client, which cannot pipeline.

import (
	"bufio"
	"bytes"
	"context"
	"net/textproto"
	"strings"
	"time"

	"counterfoil/internal/ledger"
)

// delivery holds what is needed to send one mail over a connection.
type delivery struct {
	from, to   string
	content    []byte
	beforeText func(context.Context) error
	// end is the deadline for the reply to DATA, for the text and for the final reply. Earlier commands use the connection's deadline.
	end time.Time
	// finalReplyLimit, if set, is the timeout for the final reply, in place of end.
	finalReplyLimit time.Duration
}

// command is one SMTP command of a mail's envelope.
type command struct {
	stage Stage
	line  string
	// expected is the start of the reply code that lets the mail go on.
	expected int
}

// deliver sends one mail. It sends no NOOP before it and no RSET after, as each costs a round trip. After a failure the
// caller must close the connection, because the relay may be waiting for the text, or may have more replies to give.
func (c *connection) deliver(ctx context.Context, d delivery) Result {
	stopWatching := context.AfterFunc(ctx, c.close)
	defer stopWatching()

	if result := c.sendEnvelope(d); !result.OK() {
		return result
	}

	if d.beforeText != nil {
		if err := d.beforeText(ctx); err != nil {
			return failure(Data, err)
		}
	}
	if err := c.write(dotEncoded(d.content)); err != nil {
		return failure(Data, err)
	}

	if d.finalReplyLimit > 0 {
		c.setDeadline(time.Now().Add(d.finalReplyLimit))
	}
	_, words, err := c.client.Text.ReadResponse(250)
	if err != nil {
		return failure(EndOfData, err)
	}
	c.mails++
	return accepted(words)
}

// sendEnvelope sends the commands that come before a mail's text, and reads their replies up to the first refusal.
func (c *connection) sendEnvelope(d delivery) Result {
	groups, result := c.envelopeOf(d)
	if !result.OK() {
		return result
	}
	for _, group := range groups {
		var lines []byte
		for _, command := range group {
			lines = append(lines, command.line+"\r\n"...)
		}
		if err := c.write(lines); err != nil {
			return failure(group[0].stage, err)
		}
		for _, command := range group {
			if command.stage == Data {
				c.setDeadline(d.end)
			}
			if _, _, err := c.client.Text.ReadResponse(command.expected); err != nil {
				return failure(command.stage, err)
			}
		}
	}
	return Result{}
}

// envelopeOf returns the commands that come before a mail's text, in the groups that are sent at once. It returns none if the
// result says that the relay cannot take the mail.
func (c *connection) envelopeOf(d delivery) ([][]command, Result) {
	if strings.ContainsAny(d.from+d.to, "\r\n") {
		return nil, Result{Stage: Recipient, FailureReason: ledger.FailureRejected, Reply: "an address has a line break"}
	}
	sender := "MAIL FROM:<" + d.from + ">"
	if offered, _ := c.client.Extension("8BITMIME"); offered {
		sender += " BODY=8BITMIME"
	}
	// Request SMTPUTF8 only if an address needs it. A later server that lacks it would reject even an all-ASCII mail.
	if !isASCII(d.from + d.to) {
		offered, _, err := c.extension("SMTPUTF8")
		if err != nil {
			return nil, failure(Sender, err)
		}
		if !offered {
			const reply = "the address needs SMTPUTF8, which the relay doesn't offer"
			return nil, Result{Stage: Recipient, FailureReason: ledger.FailureNeedsSMTPUTF8, Reply: reply}
		}
		sender += " SMTPUTF8"
	}

	mail, recipient, data := command{Sender, sender, 250}, command{Recipient, "RCPT TO:<" + d.to + ">", 25}, command{Data, "DATA", 354}
	if offered, _ := c.client.Extension("PIPELINING"); offered {
		// MAIL goes alone. A relay may hold a group's replies until it has them all (RFC 2920), and one slow
		// recipient would then look like a relay that has stopped answering.
		return [][]command{{mail}, {recipient, data}}, Result{}
	}
	return [][]command{{mail}, {recipient}, {data}}, Result{}
}

// write sends bytes to the relay. If it fails, the relay has not got the last of them.
func (c *connection) write(data []byte) error {
	if _, err := c.client.Text.W.Write(data); err != nil {
		return err
	}
	return c.client.Text.W.Flush()
}

// dotEncoded returns a mail's text as SMTP carries it, with the line that ends it, so that one write can send it all.
func dotEncoded(content []byte) []byte {
	const roomForDots = 64
	// Writing to a bytes.Buffer cannot fail.
	encoded := bytes.NewBuffer(make([]byte, 0, len(content)+roomForDots))
	text := textproto.NewWriter(bufio.NewWriter(encoded)).DotWriter()
	_, _ = text.Write(content)
	_ = text.Close()
	return encoded.Bytes()
}
