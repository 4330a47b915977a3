package mail

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

const createSpan = "POST " + CreatePath

// tracedPlan returns an installation with no node yet, whose nodes export to a collector.
func tracedPlan(t *testing.T, variables ...string) (*Site, *Collector) {
	s, collector := ParallelPlan(t), NewCollector(t)
	s.Variables = slices.Concat(s.Variables, ExportTo(collector.URL), variables)
	return s, collector
}

// outline lists the spans under a parent, each with its own children in brackets.
func outline(spans []Span, parent string) string {
	var children []string
	for _, span := range spans {
		if span.Parent == parent {
			children = append(children, strings.TrimSuffix(span.Name+" ["+outline(spans, span.ID)+"]", " []"))
		}
	}
	return strings.Join(children, ", ")
}

func TestOneTraceFollowsAMailFromTheCallerThroughARetryToTheRelay(t *testing.T) {
	s, collector := tracedPlan(t)
	var attempts atomic.Int32
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error {
		if attempts.Add(1) == 1 {
			return Reply(450, smtp.EnhancedCode{4, 2, 0}, "<"+to+"> is greylisted")
		}
		return nil
	}})
	s.Start("--role=web")
	trace, header := NewTraceparent()
	receipt := s.CreateWithHeaders("1", ana, "traceparent", header).Want(201)
	beforeWorker := time.Now()
	s.Another("--role=worker", "OTEL_SERVICE_NAME=mailer")
	s.Settle()
	collector.Await(trace, "deliver", 2)

	const attempt = "wait in queue, deliver [wait for send slot, send to relay]"
	request := collector.Await(trace, createSpan, 1)
	Equal(t, "the trace", outline(collector.Spans(trace), CallersSpan), createSpan+" [decide ["+attempt+", wait to retry, "+attempt+"]]")
	Contains(t, fmt.Sprint(request.Attributes),
		"request_id:"+receipt.Header.Get("X-Request-Id"), "status_code:201", "service.name:counterfoil")
	Contains(t, fmt.Sprint(collector.Await(trace, "decide", 1).Attributes),
		"decision:sent", "batch_size:1", "outbox_event_id:"+receipt.Get("outbox_event_id"))
	Contains(t, fmt.Sprint(collector.Await(trace, "send to relay", 1).Attributes),
		"error.type:deferred", "stage:rcpt to", "relay:"+s.Relay.Address, "service.name:mailer")
	Lacks(t, fmt.Sprint(collector.Await(trace, "send to relay", 2).Attributes), "error.type")
	Lacks(t, collector.Raw(), ana, "greylisted")

	waits := collector.Named(trace, "wait in queue")
	Equal(t, "the first wait lasted until there was a worker", waits[0].End.After(beforeWorker), true)
	Equal(t, "the retry's queue", waits[1].Attributes["messaging.destination.name"], "mail_backlog")
}

func TestMailThatMovesToTheBacklogKeepsItsTrace(t *testing.T) {
	s, collector := tracedPlan(t)
	s.Start("--role=web")
	const mails = 100
	createMany(s, "p", mails)
	// While the relay stalls, some jobs give up their wait for a slot, and others are moved before any worker has run them.
	resume := make(chan struct{})
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { <-resume; return nil }})
	s.Another("--role=worker", "COUNTERFOIL_SMTP_URL=smtp://"+s.Relay.Address+"?connections=2")
	s.DB.Await("t", "SELECT bool_or(queue = 'mail_backlog') FROM river_job")
	close(resume)
	s.Settle()
	collector.Await("", "send to relay", mails)

	collector.Await("", "decide", mails)
	for _, decision := range collector.Named("", "decide") {
		collector.Await(decision.Trace, "send to relay", 1)
		first := collector.Await(decision.Trace, "wait in queue", 1)
		Equal(t, "the queue of the first wait", first.Attributes["messaging.destination.name"], "mail")
	}
	Contains(t, collector.Raw(), "mail_backlog", "no_slot")
}

func TestSpansAndJobsHoldNothingThatAPersonOrACallerChose(t *testing.T) {
	s, collector := tracedPlan(t)
	s.Start()
	const user, planted = "user-4711", "planted"
	_, header := NewTraceparent()
	headers := []string{"traceparent", header, "tracestate", "vendor=" + planted, "baggage", "note=" + planted, "User-Agent", planted}
	receipt := s.CreateWithHeaders(user, ana, headers...).Want(201)
	s.Settle()
	mail := s.Relay.Await(ana, 1)
	jobs := s.DB.Rows("SELECT args, metadata FROM river_job WHERE kind = 'send_mail'")
	Contains(t, jobs, "traceparent")
	Lacks(t, jobs, planted)

	visitor := s.Visitor(headers...)
	visitor.Open(receipt.Get("page_url"))
	visitor.Follow(mail)
	visitor.Open("/" + planted + "?email=" + ana)
	s.ConfirmCode(receipt, mail.Code)
	s.Resend(receipt)
	s.Read("/v1/users/" + user).Want(200)
	s.Create(user, planted).Want(422)
	Find(s.Operator("support"), ana)
	s.Relay.Behave(Behaviour{Rcpt: func(to string) error { return Reply(550, smtp.EnhancedCode{5, 1, 1}, planted+" <"+to+">") }})
	visitor.SignUp("bo@example.org")
	s.Settle()

	Equal(t, "the exit status", s.Stop(syscall.SIGTERM), 0)
	Contains(t, collector.Raw(), "GET /v1/users/:user_id", "no_such_mailbox")
	Lacks(t, collector.Raw(), "example.com", "example.org", user, planted, mail.Token(), receipt.Get("verification_id"), s.Key, s.URL)
	// A code may by chance be part of an id, but no attribute may have it as a word.
	for _, span := range collector.Spans("") {
		for name, value := range span.Attributes {
			Equal(t, name+" has the code", slices.Contains(strings.Fields(value), mail.Code), false)
		}
	}
}

func TestOnlyACallerWithAKeyDecidesOnSampling(t *testing.T) {
	s, collector := tracedPlan(t, "OTEL_TRACES_SAMPLER=parentbased_always_off", "OTEL_BSP_SCHEDULE_DELAY=3600000")
	s.Start()
	trace, header := NewTraceparent()
	s.Visitor("traceparent", header).SignUp("visitor@example.com")
	NewAPI(t, s.URL, "wrong").CreateWithHeaders("1", ana, "traceparent", header).Want(401)
	s.CreateWithHeaders("2", "unsampled@example.com", "traceparent", strings.TrimSuffix(header, "1")+"0").Want(201)
	s.CreateWithHeaders("3", "malformed@example.com", "traceparent", "00-"+ana+"-01").Want(201)
	s.CreateWithHeaders("4", ana, "traceparent", header).Want(201)
	Equal(t, "mails", s.MailCount(), 4)

	// With so long a delay, only the flush at the stop exports anything.
	s.Stop(syscall.SIGTERM)
	Equal(t, "the trace", outline(collector.Spans(trace), CallersSpan),
		createSpan+" [decide [wait in queue, deliver [wait for send slot, send to relay]]]")
	Equal(t, "all spans", len(collector.Spans("")), 6)
}

func TestProbesMakeNoTraceAndAJobWithoutATraceBeginsOne(t *testing.T) {
	s, collector := tracedPlan(t)
	s.Start("--role=web", "OTEL_EXPORTER_OTLP_ENDPOINT=")
	_, header := NewTraceparent()
	id := s.CreateWithHeaders("1", ana, "traceparent", header).Want(201).Get("outbox_event_id")
	s.DB.Expect(`{"event_id": "`+id+`"}`, "SELECT args::text FROM river_job WHERE kind = 'send_mail'")

	worker := s.Another("--role=worker")
	worker.Read("/healthz").Want(200)
	s.Settle()
	worker.Stop(syscall.SIGTERM)
	Equal(t, "the traces", outline(collector.Spans(""), ""), "enqueue [wait in queue, deliver [wait for send slot, send to relay]]")
	Contains(t, collector.Raw(), id)
}

func TestBrokenCollectorHoldsUpNoMailAndNoStop(t *testing.T) {
	t.Parallel()
	serve := func(t *testing.T, handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	for name, start := range map[string]func(*testing.T) string{
		"refuses": func(t *testing.T) string { return "http://" + FreeAddress(t) },
		"fails": func(t *testing.T) string {
			return serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
		},
		"hangs": func(t *testing.T) string {
			return serve(t, func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The queue of spans is soon full, and an export never times out, so whatever waited for one would wait for good.
			s := ParallelSite(t, append(ExportTo(start(t)),
				"OTEL_BSP_MAX_QUEUE_SIZE=4", "OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")...)
			createMany(s, "p", 10)
			Equal(t, "mails", s.MailCount(), 10)
			s.Signal(syscall.SIGTERM)
			Eventually(t, "a warning", func() bool {
				return strings.Contains(s.Output(), "tracing has a problem") || strings.Contains(s.Output(), "were not exported")
			})
			Equal(t, "the exit status", s.Wait(), 0)
			Equal(t, "the log is not flooded", strings.Count(s.Output(), "tracing has a problem") <= 2, true)
		})
	}
}
