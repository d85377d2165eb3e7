package sessiontools

import (
	"context"
	"fmt"
	"time"

	"github.com/lds/lds/host/internal/core/session"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

const maxIdle = 6 * time.Hour

type doctorArgs struct {
	Key string `json:"key" desc:"The alias or the id of a session, or all" default:"all"`
}

type report struct {
	ID      string      `json:"session_id"`
	Alias   string      `json:"alias,omitempty"`
	Verdict sdk.Status  `json:"verdict"`
	Checks  []sdk.Check `json:"checks"`
}

// A diagnosis is one report, or a list of them.
type diagnosis struct {
	*report
	Reports []report `json:"reports,omitzero"`
}

func (m Manager) doctorTool(ctx context.Context, _ *sdk.Session, args doctorArgs) (diagnosis, error) {
	if args.Key != session.All {
		s, err := m.Get(args.Key)
		if err != nil {
			return diagnosis{}, err
		}
		return diagnosis{report: new(m.examine(ctx, s))}, nil
	}
	all := diagnosis{Reports: []report{}}
	for _, s := range m.List() {
		all.Reports = append(all.Reports, m.examine(ctx, s))
	}
	return all, nil
}

func (m Manager) examine(ctx context.Context, s session.Session) report {
	r := report{ID: s.ID, Alias: s.Alias, Verdict: sdk.StatusOK}
	add := func(c sdk.Check) {
		r.Checks = append(r.Checks, c)
		if c.Status == sdk.StatusFail || r.Verdict == sdk.StatusOK {
			r.Verdict = c.Status
		}
	}
	check := func(name string, ok bool, good string, otherwise sdk.Status, bad string) {
		if ok {
			add(sdk.Check{Name: name, Status: sdk.StatusOK, Evidence: good})
		} else {
			add(sdk.Check{Name: name, Status: otherwise, Evidence: bad})
		}
	}

	exists := session.RootExists(s.Root)
	check("root-exists", exists, s.Root, sdk.StatusFail, s.Root+" is gone; call session_start again")
	checkout, inRepo := roots.FindCheckout(s.Root)
	check("git-bound", inRepo, checkout.Path, sdk.StatusWarn, "the root is not in a git repository")
	if exists {
		for _, c := range m.Inspect(ctx, s, "session_doctor").Checks {
			add(c)
		}
	}

	others := 0
	for _, other := range m.List() {
		if other.ID != s.ID && other.Root == s.Root {
			others++
		}
	}
	const alone = "no other session has this root"
	shared := fmt.Sprintf("other sessions on this root: %d; end them with session_close", others)
	conflict := sdk.StatusWarn
	if others > 1 {
		conflict = sdk.StatusFail
	}
	check("root-conflict", others == 0, alone, conflict, shared)
	idle := time.Since(time.Unix(s.LastUsedAt, 0)).Truncate(time.Second)
	check("ledger-leak", idle <= maxIdle, "idle for "+idle.String(), sdk.StatusWarn,
		"idle for "+idle.String()+"; end it with session_close")
	return r
}
