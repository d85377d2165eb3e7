package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/e2e/client"
	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

var scale = flag.Int("scale", 1, "how many copies of Go's sources the corpus holds")

// noLimit is the target of a row that is only reported.
var noLimit = math.Inf(1)

// rows is the table that is printed at the end.
var rows []string

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() != "" {
		rig.Build()
	}
	m.Run()
	if len(rows) > 0 {
		fmt.Println("\n| What | lds | Beside | Its figure | Ratio | At most | |\n|---|---|---|---|---|---|---|")
	}
	for _, row := range rows {
		fmt.Println(row)
	}
}

// medians runs each of fns once to warm up, then in turns, so that all meet
// the same load. It returns each one's median time.
func medians(turns int, fns ...func()) []time.Duration {
	times := make([][]time.Duration, len(fns))
	for range turns + 1 {
		for i, fn := range fns {
			began := time.Now()
			fn()
			times[i] = append(times[i], time.Since(began))
		}
	}
	found := make([]time.Duration, len(fns))
	for i := range times {
		found[i] = median(times[i][1:])
	}
	return found
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// compare times ours beside a peer, and reports the ratio.
func compare(what, peer string, target float64, turns int, ours, theirs func()) {
	times := medians(turns, ours, theirs)
	reportTimes(what, peer, target, times[0], times[1])
}

func reportTimes(what, peer string, target float64, ours, theirs time.Duration) {
	report(what, peer, target, "ms", ours.Seconds()*1000, theirs.Seconds()*1000)
}

func reportBytes(what, peer string, target float64, ours, theirs int64) {
	report(what, peer, target, "MB", float64(ours)/1e6, float64(theirs)/1e6)
}

// report adds a row. A miss is shown, and fails nothing.
func report(what, peer string, target float64, unit string, ours, theirs float64) {
	limit, verdict := fmt.Sprintf("%.3g", target), "met"
	if target == noLimit {
		limit, verdict = "", ""
	} else if ours/theirs > target {
		verdict = "MISSED"
	}
	figure := func(v float64) string {
		if v >= 100 {
			return fmt.Sprintf("%.0f %s", v, unit)
		}
		return fmt.Sprintf("%.3g %s", v, unit)
	}
	ratio := fmt.Sprintf("%.2f", ours/theirs)
	if ours/theirs < 0.1 {
		ratio = fmt.Sprintf("%.3f", ours/theirs)
	}
	cells := []string{what, figure(ours), peer, figure(theirs), ratio, limit, verdict}
	rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
}

// resident returns the memory of a process and its descendants, in bytes.
func resident(b *testing.B, pid int) (total int64) {
	family, err := client.Family(pid)
	if err != nil {
		b.Fatal(err)
	}
	for _, p := range family {
		total += p.Resident
	}
	return total
}

// peakResident returns the most memory that a live process has held, in bytes.
func peakResident(b *testing.B, pid int) int64 {
	path := fmt.Sprintf("/proc/%d/status", pid)
	if _, err := os.Stat(path); err != nil {
		b.Skip("peak memory is read from Linux's /proc")
	}
	kilobytes, _ := strconv.ParseInt(
		regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(sdktest.ReadFile(b, path))[1], 10, 64)
	return kilobytes << 10
}
