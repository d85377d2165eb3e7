package private

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/git/internal/workspace"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/roots"
)

// A Remote is one of the real repository's, which lds reaches with the user's credentials for the private git.
type Remote struct {
	folder *Folder
	w      *workspace.Workspace
	name   string
	// Said is what the remote and the real git have said, for the agent.
	Said strings.Builder
}

// Remote returns the remote of that name, if the private git means the same by it as the real one.
func (f *Folder) Remote(
	ctx context.Context,
	s *sdk.Session,
	checkout roots.Checkout,
	name string,
) (r *Remote, err error) {
	err = f.with(ctx, s, checkout, &Report{}, func(m *merge) error {
		mine, err := m.parseConfig(m.mine.read("config"))
		if err != nil {
			return err
		}
		given, prefix := m.settingsForMine(), "remote."+name+"."
		if !slices.Equal(mine[prefix+"url"], given[prefix+"url"]) ||
			!slices.Equal(mine[prefix+"pushurl"], given[prefix+"pushurl"]) {
			return fmt.Errorf("you have changed the remote %s, and lds reaches only those that the user has configured. "+
				"To reach yours with no credentials, run `git config --unset %svcs`", name, prefix)
		}
		r = &Remote{folder: f, w: m.w, name: name}
		_, err = m.w.Remote(ctx, name)
		return err
	})
	return r, err
}

func (r *Remote) with(ctx context.Context, do func(*merge) error) error {
	return r.folder.with(ctx, r.w.Session, r.w.Checkout, &Report{}, do)
}

// talk runs a git command that reaches the remote. Its messages go to Said.
func (r *Remote) talk(ctx context.Context, stdin string, args ...string) (stdout string, _ error) {
	stdout, stderr, ok, err := r.w.Talk(ctx, stdin, args...)
	if err == nil && !ok {
		err = fmt.Errorf("%s could not be reached, or has refused", r.name)
	}
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, "hint: ") && !strings.HasPrefix(line, "error: failed to push") {
			r.Said.WriteString(line)
		}
	}
	return stdout, err
}

// List returns the remote's refs, as the lines that git expects of a remote helper.
func (r *Remote) List(ctx context.Context, forPush bool) (string, error) {
	source := r.name
	if config, err := r.w.Config(ctx); err == nil && forPush && config.Get("remote."+r.name+".pushurl") != "" {
		source = config.Get("remote." + r.name + ".pushurl")
	}
	listing, err := r.talk(ctx, "", "ls-remote", "--symref", "--", source)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	refs, symbolicHead := map[string]string{}, false
	for line := range strings.Lines(listing) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		target, isSymbolic := strings.CutPrefix(value, symbolic)
		switch {
		case forPush && !isShared(name), name == head && symbolicHead, isSymbolic && name != head:
		case isSymbolic:
			symbolicHead = true
			lines.WriteString("@" + target + " " + name + "\n")
		default:
			refs[name] = value
			lines.WriteString(value + " " + name + "\n")
		}
	}
	format := ""
	err = r.with(ctx, func(m *merge) error {
		if m.advertised == nil {
			m.advertised = map[string]map[string]string{}
		}
		m.advertised[r.name] = refs
		if m.idSize != idSizeOf("") {
			format = ":object-format sha256\n"
		}
		return nil
	})
	return format + lines.String(), err
}

// Fetch brings objects into the real repository, where the private git finds them. It moves no ref.
// depth, unless it is empty, is an option of git fetch that deepens a shallow clone.
func (r *Remote) Fetch(ctx context.Context, ids []string, depth string) error {
	if slices.ContainsFunc(ids, func(id string) bool { return !isHex(id) }) {
		return fmt.Errorf("lds fetches objects by their ids only")
	}
	args := []string{
		"fetch",
		"--quiet",
		"--no-tags",
		"--no-prune",
		"--no-write-fetch-head",
		"--no-recurse-submodules",
		"--no-auto-gc",
	}
	if depth != "" {
		if !trustedTree(r.w.CommonDir).has("shallow") {
			return fmt.Errorf("that would make the user's repository shallow. Fetch with no depth")
		}
		args = append(args, depth)
	}
	if config, err := r.w.Config(ctx); err == nil && config.IsOn("remote."+r.name+".promisor") {
		// The remote would take it that a commit which is here has all its files here.
		args = append([]string{"-c", "fetch.negotiationAlgorithm=noop"}, args...)
	}
	if _, err := r.talk(
		ctx,
		strings.Join(ids, "\n")+"\n",
		append(args, "--stdin", "--", r.name)...); err != nil ||
		depth == "" {
		return err
	}
	_, err := r.folder.Merge(ctx, r.w.Session, During) // for the new list of shallow commits
	return err
}

// An Update asks that a ref of the remote be given a commit, or be deleted if that is empty.
type Update struct {
	Ref, ID string
	// Refusal says why it was not done.
	Refusal string

	old  string
	kind workspace.PushKind
}

// Push makes the updates that are allowed. options are those of git push.
func (r *Remote) Push(ctx context.Context, updates []*Update, options []string) error {
	err := r.with(ctx, func(m *merge) (err error) {
		if err := m.receiveObjects(); err != nil {
			return err
		}
		if m.realRefs, err = m.readRealRefs(); err != nil {
			return err
		}
		for _, u := range updates {
			u.old = m.advertised[r.name][u.Ref]
			if u.Refusal, err = m.judgeUpdate(r.name, u); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var leases, refspecs []string
	for _, u := range updates {
		if u.Refusal == "" && !slices.Contains(options, "--dry-run") {
			if err := r.w.AskToPush(ctx, u.Ref, r.name, u.kind); err != nil {
				u.Refusal = oneLine(err)
			}
		}
		if u.Refusal != "" {
			fmt.Fprintf(&r.Said, "lds: %s was not pushed: %s\n", shortName(u.Ref), u.Refusal)
			u.Refusal = "refused by lds"
			continue
		}
		refspecs = append(refspecs, u.ID+":"+u.Ref)
		if u.kind != workspace.Advance {
			leases = append(leases, "--force-with-lease="+u.Ref+":"+u.old)
		}
	}
	if len(refspecs) == 0 || len(refspecs) < len(updates) && slices.Contains(options, "--atomic") {
		refuseAll(updates, "refused by lds")
		return nil
	}
	if err := r.pushLargeFiles(ctx, updates, options); err != nil {
		return err
	}
	// A failure shows in the lines of the refs.
	report, _ := r.talk(ctx, "", slices.Concat(
		[]string{
			"-c",
			"remote." + r.name + ".mirror=false",
			"push",
			"--porcelain",
			"--no-follow-tags",
			"--no-verify",
			"--recurse-submodules=no",
		},
		options,
		leases,
		[]string{"--", r.name},
		refspecs,
	)...)
	return r.notePushed(ctx, updates, report)
}

func refuseAll(updates []*Update, refusal string) {
	for _, u := range updates {
		u.Refusal = refusal
	}
}

func (r *Remote) pushLargeFiles(ctx context.Context, updates []*Update, options []string) error {
	if !trustedTree(r.w.CommonDir).has(largeFiles) || slices.Contains(options, "--dry-run") {
		return nil
	}
	for _, u := range updates {
		if u.Refusal == "" && u.ID != "" {
			if _, err := r.talk(ctx, "", "lfs", "push", r.name, u.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// notePushed reads the lines of git push --porcelain.
func (r *Remote) notePushed(ctx context.Context, updates []*Update, report string) error {
	outcomes := map[string][]string{}
	for line := range strings.Lines(report) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); len(fields) == 3 {
			_, ref, _ := strings.Cut(fields[1], ":")
			outcomes[ref] = fields
		}
	}
	return r.with(ctx, func(m *merge) error {
		now := map[string]string{}
		maps.Copy(now, m.advertised[r.name])
		for _, u := range updates {
			switch outcome := outcomes[u.Ref]; {
			case u.Refusal != "":
			case outcome == nil:
				u.Refusal = "the push failed"
			case outcome[0] == "!":
				_, reason, _ := strings.Cut(outcome[2], "(")
				u.Refusal = strings.TrimSuffix(reason, ")") + " "
			default:
				setOrDelete(now, u.Ref, u.ID)
			}
		}
		if m.advertised != nil {
			m.advertised[r.name] = now
		}
		return nil
	})
}

// judgeUpdate finds what kind of push an update is, and says why the agent may not even ask for it, or returns "".
func (m *merge) judgeUpdate(remote string, u *Update) (refusal string, _ error) {
	if !isShared(u.Ref) || u.ID != "" && !m.isID(u.ID) {
		return "that is no ref, or no commit", nil
	}
	u.kind = workspace.Delete
	if u.ID != "" {
		if fault, err := m.vet(u.ID); fault != "" || err != nil {
			return fault, err
		}
		u.kind = workspace.Rewrite
		if u.old == "" || !strings.HasPrefix(u.Ref, tags) && m.isAncestor(u.old, u.ID) {
			u.kind = workspace.Advance
		}
	}
	branch, isBranch := strings.CutPrefix(u.Ref, branches)
	claim, err := m.w.Claims.Look(claims.Branch(branch))
	switch {
	case err != nil:
		return "", err
	case isBranch && claim.Standing == claims.Foreign:
		return whyForeign, nil
	case u.kind != workspace.Advance:
		// An agent's own branch is the target while it has that checked out in the main checkout.
		isOwn := claim.Standing == claims.Mine ||
			m.load() && m.agreed.Pushed[remote+" "+u.Ref] && !m.w.IsTarget(branch)
		tracking := remotes + remote + "/" + branch
		if !isBranch || !isOwn || workspace.IsTrunk(branch) || m.realRefs[tracking] != u.old || !m.onlyPushedTo(tracking) {
			return "only a branch of your own, to which nobody else has pushed, can be forced or deleted", nil
		}
	case isBranch && m.w.IsTarget(branch):
		if gated, err := m.isGated(); gated && !m.isAncestor(u.ID, u.Ref) {
			return whyTarget, err
		}
	}
	if u.old == "" && (claim.Standing == claims.Mine || m.realRefs[u.Ref] == "") && m.load() {
		m.agreed.Pushed[remote+" "+u.Ref] = true
		return "", m.save()
	}
	return "", nil
}

func (m *merge) isAncestor(ancestor, commit string) bool {
	is, _ := m.w.Is(m.ctx, "merge-base", "--is-ancestor", ancestor, commit) // what is not here is no ancestor
	return is
}

// onlyPushedTo reports whether a real tracking ref has never been moved by a fetch, and so by what others have pushed.
func (m *merge) onlyPushedTo(ref string) bool {
	log, _ := m.git("", "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", ref, "--")
	return log != "" &&
		!slices.ContainsFunc(strings.Split(log, "\n"), func(reason string) bool { return reason != "update by push" })
}
