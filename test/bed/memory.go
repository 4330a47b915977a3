package bed

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// CapMemory makes the site's nodes die once they ask the system for more than this. They are built as a
// release is, since the race detector takes several times a program's own memory. It needs Linux.
func (s *Site) CapMemory(mebibytes int) {
	s.t.Helper()
	script := fmt.Sprintf("#!/bin/sh\nulimit -d %d\nexec %q \"$@\"\n", mebibytes<<10, Must(buildAsReleased())(s.t))
	s.ownBinary = filepath.Join(Folder(s.t), "counterfoil")
	Check(s.t, os.WriteFile(s.ownBinary, []byte(script), 0o755))
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakRSS is the most memory that the process has held, in MiB. It needs Linux.
func (p *Process) PeakRSS() float64 {
	p.t.Helper()
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID())))(p.t)
	peak := peakLine.FindSubmatch(status)
	if peak == nil {
		p.t.Fatalf("the process has ended:\n%.2000s", p.Output())
	}
	return Must(strconv.ParseFloat(string(peak[1]), 64))(p.t) / 1024
}
