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
		w.Config("[isolation]\nbackend = 'off'")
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

// The program uses much of Go's own library, which the user's cache has. Each turn starts with a new home.
func BenchmarkFirstGoBuild(b *testing.B) {
	w := rig.New(b)
	w.InitRepo(map[string]string{
		"go.mod":  "module small\n\ngo 1.26\n",
		"main.go": "package main\n\nimport \"net/http\"\n\nfunc main() { println(http.StatusText(200)) }\n",
	})
	const build = "go build -o /dev/null ."
	w.Env = append(w.Env, "GOFLAGS=")
	w.Run("sh", "-c", build)
	agent := w.Serve("--isolate")
	agent.OK("shell_run", rig.Args{"command": "true"})
	var confined, users []time.Duration
	for range 11 {
		w.Run(w.Host, "home", "clean")
		began := time.Now()
		if text := agent.OK("shell_run", rig.Args{"command": build}); !strings.Contains(text, `"exit_code":0`) {
			b.Fatal(text)
		}
		confined, began = append(confined, time.Since(began)), time.Now()
		w.Run("sh", "-c", build)
		users = append(users, time.Since(began))
	}
	reportTimes("A project's first Go build, confined", "the user's warm cache", 1.5, median(confined), median(users))
}
