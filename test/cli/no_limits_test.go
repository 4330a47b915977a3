package cli

import (
	"fmt"
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

func TestDevWithNoLimitsMailsEveryRequestAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir, address := Folder(t), FreeAddress(t)
	command := func(args ...string) {
		t.Helper()
		ran := Run(t, "sh", nil, "", append([]string{"-c", `. "$0/env" && "$@"`, dir, Binary(t)}, args...)...)
		Equal(t, fmt.Sprint(args, ran.Stdout, ran.Stderr), ran.Status, 0)
	}
	const client, each = "203.0.113.7", 35
	d := startDev(t, dir, address, "--no-limits")
	Contains(t, d.Output(), "Limits are off")

	// One user asks at once for more mails than any budget allows, with each of two purposes.
	command("settings", "set", "link_url=https://app.example/{purpose}/{token}")
	create := func(purpose string) Response { return d.Create("1", ana, "purpose", purpose, "client_ip", client) }
	for _, purpose := range []string{"verify", "sign_in"} {
		for _, receipt := range AtOnce(each, func(int) Response { return create(purpose) }) {
			receipt.Want(201, "decision=sent")
		}
	}
	Eventually(t, "a mail for each request", func() bool { return len(d.messages("to="+ana)) == 2*each })
	visitor := d.Visitor()
	for range 601 {
		Equal(t, "a flood is refused", visitor.Do("POST", "/signup", nil).Status == 429, false)
	}
	owner := d.Visitor()
	owner.SignIn(d.owner, d.password).Says(200, "Limits are off")
	Find(owner, ana).Says(200, "The cooldown and the budgets were off.")

	command("blocks", "add", "blocked@example.com", "--reason", "A test")
	d.Create("2", "blocked@example.com").Want(202, "reason=blocked")
	command("settings", "set", "product_name=Shop")
	d.Create("1", ana).Want(201)
	command("audit")

	d.Stop(syscall.SIGKILL)
	d = startDev(t, dir, address)
	Lacks(t, d.Output()+d.Visitor().SignIn(d.owner, d.password).Text(), "Limits are off")
	d.Create("1", ana, "client_ip", client).Want(201)
	d.Create("1", ana, "client_ip", client).Want(202, "reason=cooldown")
	command("audit")
	Contains(t, Run(t, Binary(t), nil, "", "serve", "--no-limits").Stderr, "unknown flag")
}
