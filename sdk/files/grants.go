package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
	"github.com/lds/lds/sdk/roots"
)

// A liftable is a refusal that a person could lift by granting the request.
type liftable struct {
	error
	request requests.Request
}

func (l liftable) Unwrap() error { return l.error }

// Ask asks the user to lift the refusal err of a [Scope], if they could: one of a
// protected file, or of a path outside the project. It then returns the error that
// says how the request stands, and otherwise err. A tool calls it on the error
// that it is about to return, and not on those of paths that it only tries.
func Ask(ctx context.Context, s *sdk.Session, err error) error {
	refusal, ok := errors.AsType[liftable](err)
	if !ok {
		return err
	}
	if asked := requests.Ask(ctx, s, refusal.request); asked != nil {
		before, after, _ := strings.Cut(err.Error(), refusal.Error()) // what the tool has added
		return fmt.Errorf("%s%w%s", before, asked, after)
	}
	return fmt.Errorf("%w. The user has just allowed it; try again", err)
}

// granted returns the paths that a person has granted for a kind of request.
func (sc *Scope) granted(kind string) []string {
	sc.grantsMu.Lock()
	defer sc.grantsMu.Unlock()
	paths, ok := sc.grants[kind]
	if !ok {
		paths = requests.Granted(sc.session, kind)
		sc.grants[kind] = paths
	}
	return paths
}

// grantsFor returns the granted paths outside the project that allow a use.
func (sc *Scope) grantsFor(use Use) []string {
	if use == Read {
		return slices.Concat(sc.granted(requests.Read), sc.granted(requests.Write))
	}
	return sc.granted(requests.Write)
}

// grantedTop returns the folder from which to open the resolved path, if a grant covers that.
func (sc *Scope) grantedTop(path string, use Use) (top string, ok bool) {
	if sc.operator {
		return "/", true
	}
	if sc.inOtherCheckout(path) {
		return "", false
	}
	for _, granted := range sc.grantsFor(use) {
		if !roots.Within(granted, path) {
			continue
		}
		if granted == path && use != Read {
			granted = filepath.Dir(granted)
		}
		for !isFolder(granted) {
			granted = filepath.Dir(granted)
		}
		return granted, true
	}
	return "", false
}

// inOtherCheckout reports whether path lies in a checkout of the repository that does not hold the root.
func (sc *Scope) inOtherCheckout(path string) bool {
	checkout := innermost(sc.checkouts(), path)
	return checkout != "" && checkout != innermost(sc.checkouts(), sc.session.Root)
}

// askable returns refusal as one that a grant of the resolved path would lift, if one would.
func (sc *Scope) askable(refusal error, path string, use Use) error {
	if sc.inOtherCheckout(path) || roots.InGitDir(path) || sc.isOwn(path) || sc.isCredential(path) ||
		sc.hidden.cover("/", path) || use != Read && roots.Reserved(sc.session, path) {
		return refusal
	}
	if use != Read {
		return liftable{refusal, requests.Request{Kind: requests.Write, Subject: path, Text: "change " + path}}
	}
	if !exists(path) {
		return refusal // a mistyped name is no question for a person
	}
	return liftable{refusal, requests.Request{Kind: requests.Read, Subject: path, Text: "read " + path}}
}

// refuseProtected returns the refusal of a change to the protected file p, or nil if a person has allowed it.
func (sc *Scope) refuseProtected(p Path) error {
	if slices.Contains(sc.granted(requests.Protected), p.abs) {
		return nil
	}
	return liftable{
		refuse(p.String(), "it is protected, because it decides what may run. Ask the user to make the change"),
		requests.Request{
			Kind: requests.Protected, Subject: p.abs, Text: "change " + p.String() + ", which decides what may run",
		},
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
