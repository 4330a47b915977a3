package delivery

import (
	"testing"
	"time"

	"counterfoil/internal/mail/mailer"
)

func TestUnexplainedRefusalIsRetriedLessAndLessOften(t *testing.T) {
	attemptsWithin := func(limit time.Duration) (attempts int) {
		for age := time.Duration(0); age < limit; age += delayAfter(mailer.Result{Unexplained: true}, age) {
			attempts++
		}
		return attempts
	}
	if early, all := attemptsWithin(5*time.Minute), attemptsWithin(24*time.Hour); early != 9 || all > 110 {
		t.Errorf("there are %d attempts in five minutes, and %d in a day", early, all)
	}
}

func TestRetriesAreQuickWhileAPersonWaits(t *testing.T) {
	const schedulerSlack = 5 * time.Second
	for age := time.Duration(0); age < 5*time.Minute; age += time.Second {
		if delay := RetryDelay(age); delay < 2*time.Second || delay+schedulerSlack > 15*time.Second {
			t.Fatalf("at %v the delay is %v", age, delay)
		}
	}
	for age, want := range map[time.Duration]time.Duration{0: 2 * time.Second, 10 * time.Minute: 2 * time.Minute, 20 * time.Hour: 15 * time.Minute} {
		if got := RetryDelay(age); got != want {
			t.Errorf("at %v the delay is %v; want %v", age, got, want)
		}
	}
}
