//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// BenchmarkHotUser measures a stranger's wait beside a flood on one link, and beside the erasure of a long history.
func BenchmarkHotUser(b *testing.B) {
	const (
		posts   = 590 // just within the flood limit
		presses = 250_000
	)
	eachBinary(b, func(b *testing.B, binary string, isOurs bool) {
		r := newRig(b, Install(b, binary, OwnServer(b).Empty(b), behindProxy, "COUNTERFOIL_PUBLIC_RATE=100000"), 0)
		id := path.Base(r.browser(1).must(b, http.StatusSeeOther, "POST", "/signup", signupForm("hot")))
		r.sink.await(b, 1)
		link := "/verify/" + r.tokens([]string{id})[0]
		r.DB.AddHistory(id, presses/2)

		r.besideStranger(fmt.Sprint(posts, " posts on one link"), func() {
			AtOnce(posts, func(i int) int {
				br := r.browser(1)
				defer br.close()
				status, _ := br.send("POST", link, fmt.Sprint("request_key=", i))
				return status
			})
		})
		var erasure Response
		r.besideStranger(fmt.Sprint("the erasure of ", presses, " presses"), func() {
			erasure = r.Call("DELETE", "/v1/users/"+r.DB.Rows("SELECT external_id FROM users"), "")
		})
		fmt.Println("the erasure's status:", erasure.Status)
		if isOurs {
			erasure.Want(http.StatusNoContent)
			r.DB.Expect("0", "SELECT count(*) FROM verifications")
		}
	})
}

// besideStranger loads the signup form again and again during some work.
func (r rig) besideStranger(what string, work func()) {
	ended := make(chan struct{})
	waits := make(chan []float64)
	go func() {
		stranger := r.browser(2)
		defer stranger.close()
		var took []float64
		for {
			took = append(took, timed(func() { stranger.send("GET", "/signup", "") }))
			select {
			case <-ended:
				waits <- took
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	lasted := timed(work)
	close(ended)
	took := <-waits
	fmt.Printf("\n%s, %s: %.1f s. A stranger's page takes %.0f ms at the median and %.0f ms at most\n",
		r.b.Name(), what, lasted/1000, median(took), slices.Max(took))
}
