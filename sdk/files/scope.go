package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
)

// maxPath is more than any OS takes.
const maxPath = 4096

// Use says what a path is wanted for.
type Use int

const (
	// Read is for reading what the path leads to.
	Read Use = iota
	// Write is for replacing what the path leads to, so that a link stays a link.
	Write
	// Entry is for removing, renaming or replacing the name itself, link or not.
	Entry
	// Restore is Entry for putting back what a program has deleted. It also allows
	// a path that is protected or hidden, and the .git file of a submodule. So the
	// caller must know that the agent did not choose the content.
	Restore
)

// A Scope judges paths for one call. It remembers what it learns of the
// project, so it should not outlive the call. It is not safe for concurrent use.
type Scope struct {
	ctx         context.Context
	session     *sdk.Session
	policy      policy
	hidden      globs
	protections map[string]*Protection
	folders     map[string]*folderRules
	// grants keeps what granted has read.
	grants   map[string][]string
	grantsMu sync.Mutex
	// operator marks the Scope of one of the operator's own commands.
	operator bool
	// readable is nil until ReadableFolders has been called.
	readable []string
	// checkouts returns those of the root's repository. private returns the places
	// of credentials, and own those of lds and the OS, in folded case.
	checkouts    func() []roots.Checkout
	private, own func() []string
}

// NewScope returns the Scope of a call. It touches no file of the project.
func NewScope(ctx context.Context, s *sdk.Session) *Scope {
	policy := policyTable.Get(s.Settings)
	sc := &Scope{
		ctx:         ctx,
		session:     s,
		policy:      policy,
		hidden:      compile(policy.Hide),
		protections: map[string]*Protection{},
		grants:      map[string][]string{},
		folders:     map[string]*folderRules{},
	}
	sc.private = sync.OnceValue(func() []string {
		home, _ := os.UserHomeDir()
		return foldAll(CredentialPaths(home)...)
	})
	sc.own = sync.OnceValue(func() []string {
		return foldAll(s.StateDir, s.CacheDir, s.ConfigPath, "/proc", "/sys", "/dev", "/run")
	})
	sc.checkouts = sync.OnceValue(func() []roots.Checkout {
		if checkout, ok := roots.FindCheckout(s.Root); ok {
			return checkout.All()
		}
		return nil
	})
	return sc
}

// NewOperatorScope is [NewScope] for a command that a person runs. No file is
// protected or hidden from them, and every worktree of the repository is open,
// whoever has claimed it. It must not be used for a path that an agent names.
func NewOperatorScope(ctx context.Context, s *sdk.Session) *Scope {
	sc := NewScope(ctx, s)
	sc.operator, sc.hidden = true, nil
	return sc
}

// Resolve returns the Path for a name that the agent gave, or says why it is
// not allowed for that use. A relative name starts from the root, and an empty
// one is the root. Nothing need exist there.
func (sc *Scope) Resolve(name string, use Use) (Path, error) {
	root := sc.session.Root
	switch {
	case root == "":
		return Path{}, refuse(name, "there is no project; call session_start first")
	case len(name) > maxPath || strings.ContainsRune(name, 0):
		const problem = "%q is not a path: it must have no NUL byte, and at most %d bytes"
		return Path{}, sdk.Errorf(sdk.CodeInvalidArgument, problem, clip.Line(name, 200), maxPath)
	case name == "~" || strings.HasPrefix(name, "~/"):
		name = roots.Abs("", name)
	}
	r, ok := trace(root, name, use == Read || use == Write)
	if !ok {
		return Path{}, refuse(name, "its symbolic links form a loop")
	}
	top, err := sc.top(r.end, use)
	if err != nil {
		return Path{}, err
	}
	outside := false
	if top == "" && use == Read {
		top, outside = sc.readableTop(r.end)
	}
	if top == "" {
		top, outside = sc.grantedTop(r.end, use)
	}
	if top == "" {
		return Path{}, sc.askable(sc.refuseOutside(name, r.end, use), r.end, use)
	}
	inGitDir := func(path string) bool {
		if use == Restore {
			path = strings.TrimSuffix(relative(top, path), "/.git")
		}
		return roots.InGitDir(relative(top, path))
	}
	if inGitDir(name) || slices.ContainsFunc(r.stops(), inGitDir) || outside && roots.InGitDir(r.end) {
		return Path{}, refuse(name, "file tools stay out of .git; use the git tools")
	}
	p := Path{scope: sc, top: top, abs: r.end, writable: use != Read, unguarded: use == Restore, outside: outside}
	if outside && sc.holdsCredentials(top, r.end) {
		return Path{}, refuse(name, "it is outside the project, and may hold credentials")
	}
	if !p.unguarded && slices.ContainsFunc(r.stops(), p.Hides) {
		return Path{}, refuse(name, "the user's config hides it")
	}
	if use == Read {
		return p, nil
	}
	return p, sc.checkWrite(p, use != Write && isLink(p.abs))
}

// top returns the root or the owned worktree that holds the resolved path, or "".
func (sc *Scope) top(path string, use Use) (string, error) {
	s := sc.session
	if roots.Within(s.Root, path) {
		return s.Root, nil
	}
	if repo, ok := roots.FindCheckout(s.Root); ok {
		// Owning the worktree around the root does not widen the root.
		if worktree, ok := repo.Holding(path); ok && worktree.Linked() && !roots.Within(worktree.Path, s.Root) {
			switch claim, err := claims.Open(s, repo).Look(claims.Worktree(worktree.Path)); {
			case err != nil:
				return "", err
			case claim.Standing == claims.Mine || sc.operator:
				return worktree.Path, nil
			case claim.Standing == claims.Foreign && use != Read:
				return "", claim.Refusal()
			}
		}
	}
	return "", nil
}

// checkWrite judges a change at p. link says that p is, or will be, a link.
func (sc *Scope) checkWrite(p Path, link bool) error {
	s := sc.session
	twin, hasTwin := mainTwin(p.abs)
	if roots.Reserved(s, p.abs) || hasTwin && roots.Reserved(s, twin) || link && roots.HoldsReserved(s, p.abs) {
		return refuse(p.String(), "it belongs to lds itself, and no tool may change it")
	}
	if err := claims.CheckWrite(s, p.abs); err != nil && !sc.operator {
		return err
	}
	for checkout := range roots.Enclosing(p.abs) {
		if roots.Within(checkout.CommonDir, p.abs) && !roots.Within(checkout.CommonDir, checkout.Path) {
			return refuse(p.String(), "it is in the repository's git folder; use the git tools")
		}
	}
	if p.unguarded {
		return nil
	}
	protections, err := sc.protectionsOf(p)
	for _, protection := range protections {
		if protection.Covers(p.abs) || link && protection.dependsOn(p.abs) {
			return sc.refuseProtected(p)
		}
	}
	return err
}

// protectionsOf returns the Protections that the mode enforces at p. A nested
// checkout has a git config, and a top for anchored globs, of its own.
func (sc *Scope) protectionsOf(p Path) ([]*Protection, error) {
	if sc.operator || sc.session.Mode == sdk.Yolo && !sc.session.Isolated {
		return nil, nil // their own commands can change any file
	}
	if p.outside {
		// A granted folder can be of any size, so it is not searched for links. Its own name counts too.
		rules, err := sc.Rules(p.top)
		rules.Dir = filepath.Dir(p.top)
		return []*Protection{rules.Protection()}, err
	}
	dirs := []string{p.top}
	if checkout, ok := roots.FindCheckout(p.abs); ok && len(checkout.Path) > len(p.top) {
		dirs = append(dirs, checkout.Path)
	}
	var protections []*Protection
	for _, dir := range dirs {
		protection, err := sc.Protection(dir)
		if err != nil {
			return nil, err
		}
		protections = append(protections, protection)
	}
	return protections, nil
}

func refuse(name, reason string) error {
	return sdk.Errorf(sdk.CodePathNotAllowed, "%s is not allowed: %s", clip.Line(name, 500), reason)
}
