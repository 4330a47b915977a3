package bed

import (
	"net"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// ServerFailure as a name's record makes its look-up fail.
const ServerFailure = "SERVFAIL"

// Resolver answers TXT queries on loopback, and returns its address.
func Resolver(t testing.TB, records map[string][]string) string {
	t.Helper()
	socket := Must(new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := socket.ReadFrom(packet)
			var message dnsmessage.Message
			if err != nil || message.Unpack(packet[:n]) != nil {
				return
			}
			question := message.Questions[0]
			message.Response, message.Authoritative, message.Additionals, message.RCode = true, true, nil, dnsmessage.RCodeNameError
			for _, text := range records[question.Name.String()] {
				message.RCode = dnsmessage.RCodeSuccess
				message.Answers = append(message.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.TXTResource{TXT: []string{text}},
				})
			}
			if slices.Contains(records[question.Name.String()], ServerFailure) {
				message.RCode, message.Answers = dnsmessage.RCodeServerFailure, nil
			}
			answer, _ := message.Pack()
			_, _ = socket.WriteTo(answer, from)
		}
	}()
	return socket.LocalAddr().String()
}
