// Package limits reads the plugin's bounds from the environment and config.toml.
package limits

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk"
)

// Limits is the [sandbox] table of config.toml.
type Limits struct {
	// TimeoutMS and MaxOutput bound a program's time, and each of its streams.
	TimeoutMS int `json:"timeout_ms" default:"120000" min:"1" max:"2147483647"`
	MaxOutput int `json:"max_output,omitempty" min:"1" max:"2147483647"`
	// MaxFile bounds a text file that is read whole, and the text of a write.
	MaxFile  int `json:"max_file,omitempty" min:"1" max:"2147483647"`
	MaxImage int `json:"max_image" default:"50000000" min:"1" max:"2147483647"`

	HistoryMB   int `json:"history_mb" default:"1024" min:"1" max:"1000000"`
	HistoryDays int `json:"history_days" default:"30" min:"1" max:"36500"`
	// RecordRuns makes each run of a program an undo step.
	RecordRuns bool `json:"record_runs" default:"true"`

	// MaxEdited bounds a file that is edited. It is MaxFile, if the user has set that.
	MaxEdited int `json:"-"`
	// MaxFileIsSet says that the user has. A larger file is then refused, and not read in part.
	MaxFileIsSet bool `json:"-"`
}

const defaultMaxFile, defaultMaxEdited = 1_000_000, 32_000_000

// HistoryBytes returns the size of the undo history.
func (l Limits) HistoryBytes() int64 { return int64(l.HistoryMB) << 20 }

// Table is for Plugin.Config.
var Table = sdk.NewTable[Limits]("sandbox")

// Get returns the limits in force: a LOCALMCP_ variable beats the table.
func Get(s *sdk.Session) (Limits, error) {
	l := Table.Get(s.Settings)
	for _, v := range []struct {
		name  string
		limit *int
	}{
		{"LOCALMCP_TIMEOUT_MS", &l.TimeoutMS},
		{"LOCALMCP_MAX_OUTPUT", &l.MaxOutput},
		{"LOCALMCP_MAX_FILE", &l.MaxFile},
		{"LOCALMCP_MAX_IMAGE", &l.MaxImage},
	} {
		text := strings.TrimSpace(os.Getenv(v.name))
		if text == "" {
			continue
		}
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < 1 {
			const problem = "%s must be a whole number from 1 to 2147483647, not %q; the user must change it and restart lds"
			return l, sdk.Errorf(sdk.CodeInvalidConfig, problem, v.name, text)
		}
		*v.limit = int(n)
	}
	// By default both streams, and what is said about them, fit in one result.
	const forNotes = 2000
	l.MaxOutput = cmp.Or(l.MaxOutput, max((s.MaxOutput-forNotes)/2, 100))
	l.MaxFileIsSet = l.MaxFile != 0
	l.MaxFile, l.MaxEdited = cmp.Or(l.MaxFile, defaultMaxFile), cmp.Or(l.MaxFile, defaultMaxEdited)
	return l, nil
}
