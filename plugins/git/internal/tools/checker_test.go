package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lds/lds/sdk"
)

// checksFile has a line for each check of a test's project, such as "setup" or "test". Any other line is a fault.
const checksFile = "checks"

// A scriptChecker stands in for the plugin that knows a project's checks, and runs
// a shell script for each. The tests in e2e land with the real plugin.
type scriptChecker struct {
	mu      sync.Mutex
	scripts map[string]string
	runs    []chan sdk.CheckRun
}

// checkers holds the one scriptChecker of each project, by its root.
var checkers sync.Map

func (f fixture) checker() *scriptChecker {
	c, _ := checkers.LoadOrStore(f.Root(), &scriptChecker{scripts: map[string]string{}})
	return c.(*scriptChecker)
}

// stubScript sets the script of a check.
func (f fixture) stubScript(name, script string) {
	c := f.checker()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scripts[name] = script
	f.StubChecks(c)
}

// count returns how many checks have been started.
func (c *scriptChecker) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.runs)
}

func (c *scriptChecker) Find(_ context.Context, _ *sdk.Session, dir string) (sdk.Checks, error) {
	path := filepath.Join(dir, checksFile)
	text, _ := os.ReadFile(path)
	found := sdk.Checks{Definition: string(text), Files: []string{path}, Note: "there are none."}
	for line := range strings.FieldsSeq(string(text)) {
		switch line {
		case "setup":
			found.Setup = line
		case "test", "lint":
			found.Names = append(found.Names, line)
		default:
			found.Fault = line + " is not known"
		}
	}
	return found, nil
}

func (c *scriptChecker) Start(ctx context.Context, s *sdk.Session, plan sdk.CheckPlan) (sdk.CheckRun, error) {
	c.mu.Lock()
	script, ok := c.scripts[plan.Name]
	ended := make(chan sdk.CheckRun, 1)
	c.runs = append(c.runs, ended)
	id := fmt.Sprint("run", len(c.runs))
	c.mu.Unlock()
	if !ok {
		return sdk.CheckRun{}, sdk.Errorf(sdk.CodeChecksUnavailable, "the test has no script for %s", plan.Name)
	}
	go func() {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = plan.Dir
		out, err := cmd.CombinedOutput()
		ended <- sdk.CheckRun{ID: id, Passed: err == nil, Summary: "a summary", Output: string(out)}
	}()
	if plan.Apart || strings.HasPrefix(script, "slow=") {
		return sdk.CheckRun{ID: id, Running: true}, nil
	}
	return c.Await(ctx, s, id)
}

func (c *scriptChecker) Await(ctx context.Context, _ *sdk.Session, id string) (sdk.CheckRun, error) {
	var number int
	_, _ = fmt.Sscanf(id, "run%d", &number)
	c.mu.Lock()
	ended := c.runs[number-1]
	c.mu.Unlock()
	select {
	case run := <-ended:
		return run, nil
	case <-ctx.Done():
		return sdk.CheckRun{}, ctx.Err()
	}
}
