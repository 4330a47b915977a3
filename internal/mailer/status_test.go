package mailer

import (
	"strings"
	"testing"
)

func FuzzEnhancedCode(f *testing.F) {
	f.Add("550-5.1.1 unknown")
	f.Add("from 5.1.1.9 (#4.4.1)")
	f.Fuzz(func(t *testing.T, reply string) {
		code := EnhancedCode(reply)
		if code == "" {
			return
		}
		if !strings.Contains(reply, code) || strings.Count(code, ".") != 2 {
			t.Fatalf("%q gave %q", reply, code)
		}
	})
}
