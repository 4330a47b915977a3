//go:build bench

package bench

import (
	"flag"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

const (
	// createsPerSecond is the API's load beside the journeys.
	createsPerSecond = 10
	// slowestMedian is the most that the median of those creates may take, in milliseconds.
	slowestMedian = 50
)

var (
	journeysPerSecond = flag.Int("journeys-per-second", 150, "how many people begin the hosted journey in a second")
	crowdSeconds      = flag.Int("crowd-seconds", 20, "for how long people arrive, at each distance")
)

// BenchmarkJourneyCrowd has people begin the hosted journey at a fixed rate, however slowly the earlier ones are served, while an
// app calls the API. The node has its default settings. No page may fail, and the API must stay fast.
func BenchmarkJourneyCrowd(b *testing.B) {
	report := fmt.Sprintf("\n%-9s %9s %7s %7s %15s %15s %11s %11s %7s\n",
		"distance", "journeys", "failed", "503", "journey p50 ms", "journey p99 ms", "API p50 ms", "API p99 ms", "CPU ms")
	for _, distance := range distances {
		b.Run(distance.String(), func(b *testing.B) {
			c := newCrowd(b, distance)
			c.arrive(2) // opens the connections, and prepares their statements
			cpuBefore := c.cpuTime()
			seen := c.arrive(*crowdSeconds)
			cpu := (c.cpuTime() - cpuBefore).Seconds() * 1000 / float64(len(seen.journeys))

			report += fmt.Sprintf("%-9v %9d %7d %7d %15.0f %15.0f %11.1f %11.1f %7.1f\n",
				distance, len(seen.journeys), seen.failed, seen.unavailable, median(seen.journeys), quantile(seen.journeys, 0.99),
				median(seen.creates), quantile(seen.creates, 0.99), cpu)
			if seen.failed > 0 {
				b.Errorf("%d journeys or creates failed, %d of them with 503", seen.failed, seen.unavailable)
			}
			if api := median(seen.creates); api >= slowestMedian {
				b.Errorf("the API's median is %.1f ms, and must be under %d", api, slowestMedian)
			}
			// A node that falls behind may still answer everyone in a short run, but then its journeys take seconds.
			if journey := median(seen.journeys); journey > 1000 {
				b.Errorf("the median journey took %.0f ms, so the node did not keep up", journey)
			}
		})
	}
	fmt.Print(report)
}

// crowd is a node with a distant database, and the people who come to it.
type crowd struct {
	rig
	inboxes *inboxes
	// people counts those who have come, so that each has a new address.
	people int
}

func newCrowd(b *testing.B, distance time.Duration) *crowd {
	site, mail := Install(b, Binary(b), OwnServer(b).Empty(b), behindProxy), newInboxes(b)
	site.Start("COUNTERFOIL_SMTP_URL=smtp://"+mail.address, site.DB.Distant(b, distance).Variable())
	return &crowd{rig: rigOf(b, site, nil), inboxes: mail}
}

// crowdOutcome holds the milliseconds of each journey and each create, counted from when it was due to begin.
type crowdOutcome struct {
	mu                  sync.Mutex
	journeys, creates   []float64
	failed, unavailable int
}

// add records a journey or a create. status is the one that ended it, or 200 if it succeeded.
func (o *crowdOutcome) add(times *[]float64, dueAt time.Time, status int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	*times = append(*times, time.Since(dueAt).Seconds()*1000)
	if status != http.StatusOK {
		o.failed++
	}
	if status == http.StatusServiceUnavailable {
		o.unavailable++
	}
}

// arrive starts journeys and creates for some seconds, and waits for them all.
func (c *crowd) arrive(seconds int) *crowdOutcome {
	seen, began := &crowdOutcome{}, time.Now()
	var underWay sync.WaitGroup
	schedule := func(perSecond int, times *[]float64, act func(person int) (status int)) {
		for i := range perSecond * seconds {
			c.people++
			person, dueAt := c.people, began.Add(time.Duration(i)*time.Second/time.Duration(perSecond))
			underWay.Go(func() {
				time.Sleep(time.Until(dueAt))
				seen.add(times, dueAt, act(person))
			})
		}
	}
	schedule(*journeysPerSecond, &seen.journeys, c.journey)
	schedule(createsPerSecond, &seen.creates, c.createByAPI)
	underWay.Wait()
	return seen
}

// journey takes one person from the form to the account page. It returns the last status, which is 0 if no answer or no mail came.
func (c *crowd) journey(person int) (status int) {
	br, name := c.browser(person), fmt.Sprint("journey", person)
	defer br.close()
	var location string
	step := func(want int, method, path, form string) bool {
		status, location = br.send(method, path, form)
		return status == want
	}
	if !step(http.StatusOK, "GET", "/signup", "") ||
		!step(http.StatusSeeOther, "POST", "/signup", signupForm(name)) ||
		!step(http.StatusOK, "GET", location, "") {
		return status
	}
	var link string
	select {
	case link = <-c.inboxes.of(name + "@example.com"):
	case <-time.After(30 * time.Second):
		return 0
	}
	if step(http.StatusOK, "GET", link, "") && step(http.StatusSeeOther, "POST", link, "request_key=k") {
		step(http.StatusOK, "GET", location, "")
	}
	return status
}

func (c *crowd) createByAPI(person int) (status int) {
	body := fmt.Sprintf(`{"user_id":"user%d","email":"user%d@example.com"}`, person, person)
	answer, _ := c.Attempt("POST", createPath, body, "Idempotency-Key", "create") // an error leaves the status at 0
	if answer.Status/100 == 2 {
		return http.StatusOK
	}
	return answer.Status
}

// inboxes is an SMTP server that hands each mail's link to its recipient, and reads no further.
type inboxes struct {
	address string
	links   sync.Map // of an address to a chan string
}

func newInboxes(b *testing.B) *inboxes {
	listener := Must(new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0"))(b)
	in := &inboxes{address: listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &inboxSession{inboxes: in}, nil }))
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(func() { _ = server.Close() })
	return in
}

func (in *inboxes) of(address string) chan string {
	links, _ := in.links.LoadOrStore(address, make(chan string, 1))
	return links.(chan string)
}

type inboxSession struct {
	*inboxes
	recipient string
}

func (*inboxSession) Reset()                               {}
func (*inboxSession) Logout() error                        { return nil }
func (*inboxSession) Mail(string, *smtp.MailOptions) error { return nil }

func (s *inboxSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.recipient = strings.ToLower(to)
	return nil
}

var linkInMail = regexp.MustCompile(`/verify/\w{32}`)

func (s *inboxSession) Data(mail io.Reader) error {
	// The link is near the top of the plain text, which is the mail's first part.
	top, _ := io.ReadAll(quotedprintable.NewReader(io.LimitReader(mail, 4096)))
	select {
	case s.of(s.recipient) <- string(linkInMail.Find(top)):
	default: // a second copy
	}
	return nil
}
