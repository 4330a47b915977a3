package api

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestSeveralNodesKeepToOneClientsBudget(t *testing.T) {
	s := ParallelSite(t)
	nodes := []API{s.API, s.Another().API, s.Another().API}
	answers := AtOnce(150, func(i int) Response {
		return nodes[i%len(nodes)].Create(fmt.Sprint("p", i), fmt.Sprint("p", i, "@example.com"), "client_ip", "203.0.113.7")
	})
	s.DB.Expect("30", "SELECT count(*) FROM outbox_events")
	Equal(t, "the answers", Tally(answers), "map[201:30 202:120]")
}

func TestAuditFindsAClientBeyondItsBudget(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=2")
	for i, client := range []string{"203.0.113.7", "203.0.113.7", "203.0.113.8"} {
		s.Create(fmt.Sprint(i), fmt.Sprint("p", i, "@example.com"), "client_ip", client).Want(201)
	}
	s.Settle()
	s.Command("audit")

	s.DB.Exec("UPDATE sends SET client_hash = 'one client'")
	ran := s.Try("", "audit")
	s.DB.Exec("UPDATE sends SET client_hash = NULL")
	Equal(t, "the status of: "+ran.Stdout, ran.Status, 1)
	Contains(t, ran.Stdout, s.DB.Rows("SELECT command_id FROM verification_resend_receipts ORDER BY created_at DESC LIMIT 1"))
}

func TestACrowdBehindAStuckRequestOfItsClientHoldsUpNobodyElse(t *testing.T) {
	const office = "203.0.113.7"
	s := ParallelSite(t)
	receipt, _ := s.Begin("stuck", ana)
	s.DB.Advance(time.Minute)
	release := s.DB.Hold("SELECT FROM email_verification_tokens FOR UPDATE")

	var requests sync.WaitGroup
	requests.Go(func() { s.Post(receipt.Path()+"/resend", "stuck", Fields{"client_ip": office}) })
	s.DB.Await("1", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
	crowd := make([]Response, 12) // more than the node has connections
	for i := range crowd {
		requests.Go(func() {
			crowd[i] = s.Create(fmt.Sprint("p", i), fmt.Sprint("p", i, "@example.com"), "client_ip", office)
		})
	}
	for i := range 10 {
		s.Create(fmt.Sprint("other", i), fmt.Sprint("other", i, "@example.com")).Want(201)
	}

	// Had the others waited for the crowd's connections, the crowd would have run out of time by now.
	release()
	requests.Wait()
	Equal(t, "the crowd's answers", Tally(crowd), "map[201:12]")
}
