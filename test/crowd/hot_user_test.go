package crowd

import (
	"fmt"
	"net/url"
	"testing"

	. "counterfoil/test/bed"
)

const holdEveryUser = "SELECT pg_advisory_xact_lock(1, uuid_hash(id)) FROM users"

// press makes one request about Ana. i differs between the calls.
type press func(i int) Response

func TestAHotUserStallsOnlyThemselves(t *testing.T) {
	t.Parallel()
	const presses = 30
	for name, prepare := range map[string]func(*Site) press{
		"confirming a link": func(s *Site) press {
			_, mail := s.Begin("1", ana)
			return func(int) Response { return s.Visitor().Do("POST", "/verify/"+mail.Token(), keyed()).Response }
		},
		"opening a link": func(s *Site) press {
			_, mail := s.Begin("1", ana)
			return func(int) Response { return s.Visitor().Open(mail.Link).Response }
		},
		"declining": func(s *Site) press {
			_, mail := s.Begin("1", ana)
			return func(int) Response { return s.Visitor().Do("POST", "/decline/"+mail.Token(), nil).Response }
		},
		"signing up in many spellings": func(s *Site) press {
			s.Visitor().SignUp(ana)
			return func(i int) Response {
				return s.Visitor().Do("POST", "/signup", keyed("email", fmt.Sprintf("ana+%d@example.com", i))).Response
			}
		},
		"resending many signups":   onManySignups(presses, "/resend"),
		"guessing on many signups": onManySignups(presses, "/code"),
		"continuing to the app": func(s *Site) press {
			receipt, _ := s.Begin("1", ana)
			path := "/verifications/" + receipt.Get("verification_id") + "/continue"
			return func(int) Response { return s.Visitor().Do("POST", path, keyed()).Response }
		},
		"creates for many addresses": func(s *Site) press {
			s.Begin("1", ana)
			return func(i int) Response { return s.Create("1", fmt.Sprintf("a%d@example.com", i)) }
		},
		"the API's resend": func(s *Site) press {
			receipt, _ := s.Begin("1", ana)
			return func(int) Response { return s.Resend(receipt) }
		},
		"the API's cancel": func(s *Site) press {
			receipt, _ := s.Begin("1", ana)
			return func(int) Response { return s.Post(receipt.Path()+"/cancel", "", nil) }
		},
		"erasing": func(s *Site) press {
			s.Begin("1", ana)
			return func(int) Response { return s.Call("DELETE", "/v1/users/1", "") }
		},
		"signing in to the console": func(s *Site) press {
			return func(int) Response {
				return s.Visitor().Do("POST", "/admin/login", url.Values{"email": {ana}, "password": {"wrong"}}).Response
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			pressOnce := prepare(s)
			s.Settle()
			release := s.DB.Hold(holdEveryUser + `;
				SELECT pg_advisory_xact_lock(2, hashtext(encode(mailbox_hash, 'hex'))) FROM verifications;
				SELECT pg_advisory_xact_lock(3, hashtext('sign-in'))`)
			answers := meanwhile(t, presses, pressOnce)
			s.DB.Await("t", "SELECT ("+WaitingForLocks+") > 0")

			s.Visitor().Do("POST", "/signup", keyed("email", bo)).Says(200, "Check your inbox")

			// One waits, and one more may have just given up.
			s.DB.Expect("t", "SELECT ("+WaitingForLocks+") <= 2")
			release()
			answers()
			s.Relay.Await(bo, 1)
		})
	}
}

// onManySignups presses on each of many signups of one address, which share their user.
func onManySignups(signups int, action string) func(*Site) press {
	return func(s *Site) press {
		pages := AtOnce(signups, func(int) Page { return s.Visitor().SignUp(ana) })
		return func(i int) Response { return pages[i].Submit(action, "code", "000000").Response }
	}
}
