package gitstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	// SavedPrefix begins the names of the refs that keep what lds would otherwise have discarded.
	SavedPrefix = "refs/lds/saved/"
	// SavedTime is the layout of the time that follows it.
	SavedTime = "20060102-150405"
	// Symbolic begins the value of a ref that names another.
	Symbolic = "ref: "

	reason    = "lds: undo"
	maxOutput = 256 << 20
)

// SavedName returns a new name under which to keep the object id.
func SavedName(id string) string {
	return SavedPrefix + time.Now().UTC().Format(SavedTime) + "-" + id[:min(len(id), 7)]
}

// ErrChangedSince means that git is no longer as a Change left it.
var ErrChangedSince = errors.New("has changed since")

// Inverse returns the Change that undoes c.
func (c Change) Inverse() Change {
	inverse := Change{Checkout: c.Checkout}
	for _, r := range c.Refs {
		inverse.Refs = append(inverse.Refs, Ref{r.Name, r.New, r.Old})
	}
	for _, s := range c.Index {
		inverse.Index = append(inverse.Index, Staged{s.Path, s.New, s.Old})
	}
	for _, s := range slices.Backward(c.Stash) {
		inverse.Stash = append(inverse.Stash, Stash{s.ID, s.Message, !s.Dropped})
	}
	for _, f := range c.Files {
		inverse.Files = append(inverse.Files, File{f.Path, f.New, f.Old})
	}
	return inverse
}

// Summary names what c changes, as in "main, the index".
func (c Change) Summary() string {
	var parts []string
	for _, r := range c.Refs[:min(len(c.Refs), 5)] {
		parts = append(parts, strings.TrimPrefix(r.Name, "refs/heads/"))
	}
	if more := len(c.Refs) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("%d more refs", more))
	}
	if len(c.Index) > 0 {
		parts = append(parts, "the index")
	}
	if len(c.Stash) > 0 {
		parts = append(parts, "the stash")
	}
	if len(parts) == 0 {
		return "the operation in progress"
	}
	return strings.Join(parts, ", ")
}

// A repo runs git, with no hook, in one checkout.
type repo struct {
	roots.Checkout
	ctx     context.Context
	session *sdk.Session
}

func open(ctx context.Context, s *sdk.Session, top string) (repo, error) {
	checkout, ok := roots.FindCheckout(top)
	if !ok || checkout.Path != top {
		return repo{}, fmt.Errorf("%s is no longer a git checkout", top)
	}
	return repo{checkout, ctx, s}, nil
}

func (r repo) git(stdin string, args ...string) (string, error) {
	cmd := proc.Git(
		r.Path,
		slices.Concat([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor="}, args)...)
	cmd.Stdin, cmd.MaxOutput, cmd.Unconfined = strings.NewReader(stdin), maxOutput, true
	result, err := proc.Run(r.ctx, r.session, cmd)
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(result.Stderr))
	}
	return strings.TrimSuffix(result.Stdout, "\n"), nil
}

func (r repo) value(name string) string {
	if name == "HEAD" && r.Branch() != "" {
		return Symbolic + "refs/heads/" + r.Branch()
	}
	id, _ := r.git("", "rev-parse", "--quiet", "--verify", name) // a ref that is not there has no value
	return id
}

// Plan returns the part of c that is yet to be applied. It fails with [ErrChangedSince] if someone else has changed
// the same things. With force it gives what applies in spite of that.
func (c Change) Plan(ctx context.Context, s *sdk.Session, force bool) (Change, error) {
	planned := Change{Checkout: c.Checkout, Stash: c.Stash}
	r, err := open(ctx, s, c.Checkout)
	if err != nil {
		return planned, err
	}
	var changed []string
	for _, ref := range c.Refs {
		now := r.value(ref.Name)
		if now == ref.New {
			continue
		}
		if now != ref.Old {
			changed = append(changed, strings.TrimPrefix(ref.Name, "refs/heads/"))
		}
		planned.Refs = append(planned.Refs, Ref{ref.Name, now, ref.New})
	}
	if err := r.checkBranches(planned.Refs); err != nil {
		return planned, err
	}
	staged, err := r.staged(len(c.Index) > 0)
	for _, entry := range c.Index {
		now := staged[string(entry.Path)]
		if slices.Equal(now, entry.New) {
			continue
		}
		if !slices.Equal(now, entry.Old) {
			changed = append(changed, "what is staged of "+string(entry.Path))
		}
		planned.Index = append(planned.Index, Staged{entry.Path, now, entry.New})
	}
	for _, file := range c.Files {
		now := ReadContent(file.Path)
		if now.equal(file.New) {
			continue
		}
		if !now.equal(file.Old) {
			changed = append(changed, file.Path)
		}
		planned.Files = append(planned.Files, File{file.Path, now, file.New})
	}
	if len(changed) > 0 && !force {
		return planned, fmt.Errorf("%s %w", changed[0], ErrChangedSince)
	}
	return planned, err
}

// checkBranches refuses to move a branch that another agent has, or that another checkout is on.
func (r repo) checkBranches(refs []Ref) error {
	for _, ref := range refs {
		name := ref.Name
		if name == "HEAD" {
			name = strings.TrimPrefix(ref.New, Symbolic)
		}
		branch, ok := strings.CutPrefix(name, "refs/heads/")
		if !ok {
			continue
		}
		for _, other := range r.All() {
			if other.GitDir != r.GitDir && other.Branch() == branch {
				return fmt.Errorf("the branch %s is now checked out in %s", branch, other.Path)
			}
		}
		if r.session.Owner == "" {
			continue // the operator may undo any agent's work
		}
		claim, err := claims.Open(r.session, r.Checkout).Look(claims.Branch(branch))
		if err = errors.Join(err, claim.Refusal()); err != nil {
			return err
		}
		if claim.Standing != claims.Mine && ref.Name != "HEAD" && r.dropsPushed(branch, ref) {
			return fmt.Errorf("the commits of %s have been pushed", branch)
		}
	}
	return nil
}

// dropsPushed reports whether a move takes from a branch a commit that a remote has on the same one.
func (r repo) dropsPushed(branch string, move Ref) bool {
	if move.Old == "" || move.New == "" {
		return false
	}
	dropped, _ := r.git("", "rev-list", "--count", move.Old, "--not", move.New)
	unpushed, _ := r.git("", "rev-list", "--count", move.Old, "--not", move.New, "--remotes=*/"+branch)
	return dropped != unpushed
}

func (r repo) staged(needed bool) (map[string][]string, error) {
	if !needed {
		return nil, nil
	}
	listing, err := r.git("", "ls-files", "--stage", "-z")
	staged := map[string][]string{}
	for line := range strings.SplitSeq(listing, "\x00") {
		if entry, path, ok := strings.Cut(line, "\t"); ok {
			staged[path] = append(staged[path], entry)
		}
	}
	return staged, err
}

// Apply makes a change that [Change.Plan] has returned. Each commit that a ref leaves is kept under [SavedPrefix].
func (c Change) Apply(ctx context.Context, s *sdk.Session) error {
	r, err := open(ctx, s, c.Checkout)
	if err != nil {
		return err
	}
	if err := r.stage(c.Index); err != nil {
		return err
	}
	if err := r.move(c.Refs); err != nil {
		return err
	}
	for _, entry := range c.Stash {
		err = errors.Join(err, r.stash(entry))
	}
	for _, file := range c.Files {
		err = errors.Join(err, file.write(r.GitDir))
	}
	return err
}

func (r repo) stage(index []Staged) error {
	if len(index) == 0 {
		return nil
	}
	var removals, additions strings.Builder
	for _, entry := range index {
		if len(entry.Old) > 0 {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Fields(entry.Old[0])[1], entry.Path)
		}
		for _, line := range entry.New {
			fmt.Fprintf(&additions, "%s\t%s\x00", line, entry.Path)
		}
	}
	_, err := r.git(removals.String()+additions.String(), "update-index", "-z", "--index-info")
	return err
}

func (r repo) move(refs []Ref) error {
	var script strings.Builder
	var head *Ref
	saved := map[string]bool{}
	for _, ref := range refs {
		if ref.Old != "" && !strings.HasPrefix(ref.Old, Symbolic) && !saved[ref.Old] {
			saved[ref.Old] = true
			fmt.Fprintf(&script, "update %s %s\n", SavedName(ref.Old), ref.Old)
		}
		switch {
		case ref.Name == "HEAD":
			head = &ref
		case ref.New == "":
			fmt.Fprintf(&script, "delete %s %s\n", ref.Name, ref.Old)
		default:
			fmt.Fprintf(&script, "update %s %s %s\n", ref.Name, ref.New, ref.Old)
		}
	}
	_, err := r.git(script.String(), "update-ref", "-m", reason, "--stdin")
	if err != nil || head == nil {
		return err
	}
	if target, ok := strings.CutPrefix(head.New, Symbolic); ok {
		_, err = r.git("", "symbolic-ref", "-m", reason, "HEAD", target)
	} else {
		_, err = r.git("", "update-ref", "-m", reason, "--no-deref", "HEAD", head.New)
	}
	return err
}

func (r repo) stash(entry Stash) error {
	listing, err := r.git("", "stash", "list", "--no-show-signature", "--format=%H")
	at := slices.Index(strings.Fields(listing), entry.ID)
	switch {
	case err != nil:
	case !entry.Dropped && at < 0:
		_, err = r.git("", "update-ref", "--create-reflog", "-m", entry.Message, "refs/stash", entry.ID)
	case entry.Dropped && at >= 0:
		if _, err = r.git("", "update-ref", SavedName(entry.ID), entry.ID); err == nil {
			_, err = r.git("", "stash", "drop", "stash@{"+strconv.Itoa(at)+"}")
		}
	}
	return err
}

func (f File) write(gitDir string) error {
	folder := filepath.Dir(f.Path)
	if roots.Real(f.Path) != f.Path {
		return fmt.Errorf("%s now passes a link", f.Path)
	}
	if f.New == nil {
		err := os.Remove(f.Path)
		if folder != gitDir && roots.Within(gitDir, folder) {
			_ = os.Remove(folder) // git takes even an empty one for an operation in progress
		}
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	// In place, since a new file would lack the read-only mounts that running programs have on this one.
	if err := os.WriteFile(f.Path, f.New.Data, f.New.Mode); err != nil {
		return err
	}
	return errors.Join(os.Chmod(f.Path, f.New.Mode), os.Chtimes(f.Path, time.Time{}, f.New.Modified))
}
