package guard

import (
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// CodeUntrusted is the error code for a pack that an agent may have forged.
const CodeUntrusted = "pack_untrusted"

// maxVouched is how many packs are remembered.
const maxVouched = 1000

// origins tells the packs that an agent can have forged from the rest.
type origins struct {
	// Vouched holds the SHA-256 of the packs that lds wrote where an agent can write too.
	Vouched []string `json:"vouched"`
	// Restored holds the folders that an agent filled by a restore.
	Restored []string `json:"restored"`
}

func (g Guard) origins() store.File[origins] {
	return store.File[origins]{Path: filepath.Join(g.session.StateDir, "pack", "origins.json"), Version: 1}
}

// agentWrites reports whether some agent could have chosen the bytes of the file at path.
func (g Guard) agentWrites(path string) bool {
	s := g.session
	known, err := g.origins().Read()
	_, inProject := roots.FindProject(filepath.Dir(path))
	return err != nil || inProject ||
		slices.ContainsFunc(slices.Concat(known.Restored, s.AllowedRoots, []string{s.Root, s.LaunchRoot}),
			func(dir string) bool { return roots.Within(dir, path) })
}

// Vouch returns a function that records the SHA-256 of a pack that lds writes
// to out, or nil if its place is proof enough.
func (g Guard) Vouch(out string) func(digest []byte) error {
	if !g.agentWrites(out) {
		return nil
	}
	return func(digest []byte) error {
		return g.origins().Update(g.ctx, func(o *origins) error {
			o.Vouched = append(o.Vouched[max(0, len(o.Vouched)-maxVouched+1):], hex.EncodeToString(digest))
			return nil
		})
	}
}

// Limit sets the rules of a tool's restore on req.
func (g Guard) Limit(req *restore.Request) {
	req.MayRewire = g.MayRewire
	if !g.strict {
		return
	}
	req.Hash = g.agentWrites(req.Archive)
	req.Admit = func(digest []byte, index *format.Index, result *restore.Result) error {
		if req.Hash {
			known, err := g.origins().Read()
			if err != nil {
				return err
			}
			if !slices.Contains(known.Vouched, hex.EncodeToString(digest)) {
				if err := checkHarmless(req.Archive, index, result); err != nil {
					return err
				}
			}
		}
		if req.DryRun {
			return nil
		}
		return g.origins().Update(g.ctx, func(o *origins) error {
			// A folder whose parent is there may be another restore's, still on its stage.
			o.Restored = slices.DeleteFunc(
				o.Restored,
				func(dir string) bool { return dir == req.Dest || !disk.Exists(filepath.Dir(dir)) },
			)
			o.Restored = append(o.Restored, req.Dest)
			return nil
		})
	}
}

// checkHarmless refuses a pack that holds more than the file tools could have written.
func checkHarmless(archive string, index *format.Index, result *restore.Result) error {
	at := slices.IndexFunc(index.Entries, func(e format.Entry) bool {
		return e.Kind == format.Link || roots.InGitDir(e.Path) || strings.EqualFold(filepath.Base(e.Path), "HEAD")
	})
	var culprit string
	switch {
	case len(result.ProtectedFiles) > 0:
		culprit = result.ProtectedFiles[0]
	case at >= 0:
		culprit = index.Entries[at].Path
	default:
		return nil
	}
	const most = 50
	return sdk.Errorf(CodeUntrusted, "%s lies where an agent can write, lds did not create it here, "+
		"and it brings %q, which can decide what runs. "+
		"Ask the user to run `lds pack restore`, or to move the pack out of the project", archive, culprit).
		WithDetails(struct {
			Hooks             []string          `json:"hooks"`
			GitConfigCommands []restore.Setting `json:"git_config_commands"`
		}{result.Hooks[:min(most, len(result.Hooks))], result.GitConfigCommands[:min(most, len(result.GitConfigCommands))]})
}
