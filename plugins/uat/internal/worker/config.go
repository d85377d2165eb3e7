package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/uat/internal/browser"
	"github.com/lds/lds/plugins/uat/internal/queue"
)

// A Config says how the worker runs.
type Config struct {
	Browser browser.Options
	// Once stops the worker when nothing is left to run.
	Once bool
	// Only is the prefix of the ids to run.
	Only string
	// Claude is the program that carries out custom steps, or "" to skip them.
	Claude string
	// Poll is the time between ticks, and Stuck the silence after which a claim is reaped.
	Poll, Stuck time.Duration
}

// FromEnv reads the UAT_ variables, and reports every one that makes no sense.
func FromEnv() (Config, error) {
	var e environment
	c := Config{
		Poll:  e.duration("UAT_POLL_SECONDS", 15, time.Second),
		Stuck: e.duration("UAT_STUCK_MINUTES", 15, time.Minute),
		Browser: browser.Options{
			Program:      e.path("UAT_CHROME_BIN"),
			Profile:      e.path("UAT_CHROME_PROFILE"),
			Headless:     e.boolean("UAT_CHROME_HEADLESS", true),
			LoopbackOnly: e.boolean("UAT_LOOPBACK_ONLY", false),
			Port: int(
				parsed(&e, "UAT_CHROME_PORT", 0, "a port number",
					func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 16) }),
			),
			StepTimeout: e.duration("UAT_STEP_TIMEOUT_MS", 10_000, time.Millisecond),
			LoadTimeout: e.duration("UAT_LOAD_TIMEOUT_MS", 30_000, time.Millisecond),
		},
	}
	switch agent := strings.ToLower(strings.TrimSpace(os.Getenv("UAT_AGENT"))); agent {
	case "", "off":
	case "claude":
		c.Claude, c.Browser.Debuggable = cmp.Or(e.path("UAT_CLAUDE_BIN"), "claude"), true
	default:
		e.faults = append(e.faults, fmt.Errorf("UAT_AGENT is %q, and must be off or claude", agent))
	}
	return c, errors.Join(e.faults...)
}

func (c Config) takes(t *queue.Test) bool {
	return strings.HasPrefix(t.ID, c.Only) && (!c.Browser.LoopbackOnly || browser.Loopback(queue.WebURL(t.URL)))
}

type environment struct{ faults []error }

func parsed[T any](e *environment, name string, absent T, want string, parse func(string) (T, error)) T {
	text := strings.TrimSpace(os.Getenv(name))
	if text == "" {
		return absent
	}
	value, err := parse(text)
	if err != nil {
		e.faults = append(e.faults, fmt.Errorf("%s is %q, and must be %s", name, text, want))
	}
	return value
}

func (e *environment) boolean(name string, absent bool) bool {
	return parsed(e, name, absent, "1 or 0", strconv.ParseBool)
}

// path leaves a bare name as it is, to be found on PATH.
func (e *environment) path(name string) string {
	return parsed(e, name, "", "an absolute path", func(text string) (string, error) {
		if !strings.Contains(text, "/") {
			return text, nil
		}
		return queue.ExpandPath(text)
	})
}

func (e *environment) duration(name string, absent int, unit time.Duration) time.Duration {
	return parsed(e, name, time.Duration(absent)*unit, "a positive number", func(text string) (time.Duration, error) {
		n, err := strconv.ParseFloat(text, 64)
		n *= float64(unit)
		if err == nil && n >= float64(time.Millisecond) && n < 1e18 {
			return time.Duration(n), nil
		}
		return 0, strconv.ErrRange
	})
}
