//go:build engines

package engines

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"
)

// marionette speaks Firefox's own protocol, since Debian has no geckodriver to translate WebDriver into it.
// Each message is its length, a colon, and that many bytes of JSON.
type marionette struct {
	connection net.Conn
	reader     *bufio.Reader
	lastID     int
}

// newMarionette reads the greeting with which Firefox opens a connection.
func newMarionette(connection net.Conn) (*marionette, error) {
	m := &marionette{connection: connection, reader: bufio.NewReader(connection)}
	if _, err := m.read(); err != nil {
		return nil, fmt.Errorf("read Marionette's greeting: %w", err)
	}
	return m, nil
}

func (m *marionette) send(c command, p parameters) (json.RawMessage, error) {
	body, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", c.marionetteName, err)
	}
	var result struct {
		Value json.RawMessage `json:"value"`
	}
	encoded, err := m.call(c.marionetteName, string(body))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &result); err != nil {
		return nil, fmt.Errorf("decode the result of %s: %w", c.marionetteName, err)
	}
	return result.Value, nil
}

// call sends [0, id, name, body], which Firefox answers with [1, id, error, result].
func (m *marionette) call(name, body string) (json.RawMessage, error) {
	m.lastID++
	request := fmt.Sprintf("[0, %d, %q, %s]", m.lastID, name, body)
	if _, err := fmt.Fprintf(m.connection, "%d:%s", len(request), request); err != nil {
		return nil, fmt.Errorf("send %s: %w", name, err)
	}
	message, err := m.read()
	if err != nil {
		return nil, fmt.Errorf("read the answer to %s: %w", name, err)
	}
	var answer [4]json.RawMessage
	if err := json.Unmarshal(message, &answer); err != nil {
		return nil, fmt.Errorf("decode the answer to %s: %w", name, err)
	}
	failure, result := answer[2], answer[3]
	if string(failure) != "null" {
		return nil, fmt.Errorf("%s failed: %s", name, failure)
	}
	return result, nil
}

func (m *marionette) read() ([]byte, error) {
	if err := m.connection.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return nil, fmt.Errorf("set a deadline: %w", err)
	}
	var length int
	if _, err := fmt.Fscanf(m.reader, "%d:", &length); err != nil {
		return nil, fmt.Errorf("read a message's length: %w", err)
	}
	message := make([]byte, length)
	if _, err := io.ReadFull(m.reader, message); err != nil {
		return nil, fmt.Errorf("read a message: %w", err)
	}
	return message, nil
}
