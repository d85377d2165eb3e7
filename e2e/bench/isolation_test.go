package bench

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lds/lds/e2e/rig"
)

func BenchmarkIsolation(b *testing.B) {
	backends := []string{"bubblewrap", "landlock"}
	if runtime.GOOS == "darwin" {
		backends = []string{"seatbelt"}
	}
	for _, backend := range backends {
		w := rig.New(b)
		w.InitRepo(map[string]string{
			"go.mod":         "module small\n\ngo 1.26\n",
			"small_test.go":  "package small\n\nimport \"testing\"\n\nfunc TestSmall(t *testing.T) { t.Log(1) }\n",
			".safe-dev.toml": "[[targets]]\nname = 'go'\ntest = ['go', 'test', '-count=1', '.']\n",
		})
		plain := w.Serve()
		// A second home, since both hosts would follow one config.
		other := rig.New(b).In(w.Dir)
		other.Config("[isolation]\nbackend = '" + backend + "'")
		confined := other.Serve()
		test := func(agent *rig.Agent) func() {
			return func() {
				if text := agent.OK("run_tests", nil); !strings.Contains(text, "1 of 1 targets passed") {
					b.Fatal(text)
				}
			}
		}
		times := medians(101, test(confined), test(plain))
		// 15 ms or 5%, whichever is more.
		target := max(1.05, 1+float64(15*time.Millisecond)/float64(times[1]))
		reportTimes("A warm `go test`, confined by "+backend, "unconfined", target, times[0], times[1])
	}
}
