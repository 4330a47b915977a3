package weburl

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns how long a response's Retry-After header asks us to wait, which is given as a number of seconds or as a
// date. It returns 0 if the header is missing or malformed, or if its date has passed. The caller must set an upper limit.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return TimeUntil(header, date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // 0 if it is malformed, and the largest value if it is too large
	return time.Duration(seconds) * time.Second
}

// TimeUntil returns how long it is until a time that a response names, or 0 if that time has passed. It goes by the response's
// Date header if there is one, because the server's clock may differ from this host's.
func TimeUntil(header http.Header, then time.Time) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(then.Sub(now), 0)
}
