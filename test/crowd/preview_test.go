package crowd

import (
	"net"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestPreviewsRunOneAtATimeAndEndWhenTheirReaderLeaves(t *testing.T) {
	s := newSite(t)
	manager := s.Operator("product")
	settings := manager.Open("/admin/settings")
	preview := settings.Submit("/admin/settings", "do", "preview").Says(200, "The last 7 days")
	cookie := "Cookie: counterfoil_admin=" + manager.Cookie("counterfoil_admin") + "\r\n"
	request := head("GET "+preview.URL.RequestURI(), cookie, 0)
	const previews = WaitingForLocks + " AND query LIKE '%RequestsAfter%'"
	release := s.DB.Hold("LOCK verification_resend_receipts")

	readers := AtOnce(10, func(int) net.Conn { return begin(t, s, request) })

	s.DB.Await("t", "SELECT ("+previews+") > 0")
	Lacks(t, manager.Open("/admin/password").Text(), "could not be read")
	s.DB.Expect("1", previews)
	for _, reader := range readers {
		Check(t, reader.Close())
	}
	// A preview gives up by itself only after a minute.
	Within(t, 30*time.Second, "the previews to end", func() bool { return s.DB.Rows(previews) == "0" })
	release()
	settings.Submit("/admin/settings", "do", "preview", "cooldown", "5s").Says(200)
}
