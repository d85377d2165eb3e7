package tools

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/files/text"
	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

type snapshotArgs struct {
	MaxDepth    int  `json:"max_depth" default:"2" min:"1" desc:"How many levels of folders to list"`
	MaxEntries  int  `json:"max_entries" default:"200" min:"1" desc:"The most paths to list in the tree"`
	ReadmeBytes int  `json:"readme_bytes" default:"12000" min:"0" desc:"The most bytes of the README to return"`
	IncludeGit  bool `json:"include_git" default:"true" desc:"Whether to include git's status"`
	inDir
}

type snapshotResult struct {
	Root      string     `json:"root"`
	RootFiles []string   `json:"root_files"`
	Tree      treeResult `json:"tree"`
	Readme    *readme    `json:"readme"`
	Git       *gitState  `json:"git"`
}

type readme struct {
	Path      string `json:"path"`
	Content   string `json:"content"`
	Truncated bool   `json:"truncated"`
	Error     string `json:"error,omitempty"`
}

type gitState struct {
	Status         string `json:"status"`
	DiffStat       string `json:"diff_stat"`
	StagedDiffStat string `json:"staged_diff_stat"`
	Error          string `json:"error,omitempty"`
	// Checkouts are those of a bare repository.
	Checkouts []checkoutState `json:"checkouts,omitempty"`
}

type checkoutState struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
}

func projectSnapshot() sdk.Tool {
	return sdk.Tool{
		Name:        "project_snapshot",
		Description: "Call this first: the root's files, a shallow tree, the README, git status and diff statistics.",
		Effect:      sdk.Read,
		Lean:        true,
		Listed:      sdk.NotInCodeProfile,
		Handler:     handle(takeSnapshot),
	}
}

func takeSnapshot(c call, in snapshotArgs) (out snapshotResult, err error) {
	top, err := listTree(c, treeArgs{MaxDepth: 1, MaxEntries: maxListed, RespectGitignore: true})
	if err != nil {
		return out, err
	}
	out.Root = c.Dir
	out.RootFiles = slices.DeleteFunc(top.Entries, func(name string) bool { return strings.HasSuffix(name, "/") })
	out.Tree, err = listTree(c, treeArgs{MaxDepth: in.MaxDepth, MaxEntries: in.MaxEntries, RespectGitignore: true})
	if err != nil {
		return out, err
	}
	if name := pickReadme(out.RootFiles); name != "" && in.ReadmeBytes > 0 {
		out.Readme = &readme{Path: name}
		if err := out.Readme.read(c, min(in.ReadmeBytes, c.session.MaxOutput)); err != nil {
			out.Readme.Error = err.Error()
		}
	}
	if checkout, ok := roots.FindCheckout(c.Dir); ok && in.IncludeGit {
		out.Git = readGitState(c, checkout)
	}
	return out, nil
}

func pickReadme(names []string) string {
	for _, wanted := range []string{"readme.md", "readme", "readme."} {
		for _, name := range names {
			if lower := strings.ToLower(name); lower == wanted || wanted == "readme." && strings.HasPrefix(lower, wanted) {
				return name
			}
		}
	}
	return ""
}

func (r *readme) read(c call, limit int) error {
	p, err := c.readable(r.Path)
	if err != nil {
		return err
	}
	f, err := text.Open(p, text.Encoding{})
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f.Text(), int64(limit)+1))
	r.Truncated = len(data) > limit
	if r.Truncated {
		data = text.WithoutPartialEnd(data[:limit])
	}
	r.Content = string(data)
	return err
}

func readGitState(c call, checkout roots.Checkout) *gitState {
	const maxOutput = 16 << 10
	state := &gitState{}
	if git.IsBare(c.ctx, c.session, checkout) {
		state.Status = "a bare repository, with no files of its own; give one of its checkouts as working_dir"
		for _, other := range checkout.All() {
			if other.Linked() {
				state.Checkouts = append(state.Checkouts, checkoutState{c.Shown(other.Path), other.Branch()})
			}
		}
		return state
	}
	ask := func(args ...string) string {
		printed, err := git.Output(c.ctx, c.session, git.Command(c.Dir, append(args, "--", ".")...), maxOutput)
		if err != nil {
			state.Error = cmp.Or(state.Error, err.Error())
		}
		return strings.TrimSuffix(printed, "\n")
	}
	state.Status = ask("-c", "color.status=false", "status", "--short", "--branch")
	state.DiffStat = ask("diff", "--stat", "--relative", "--no-color", "--no-ext-diff", "--no-textconv")
	state.StagedDiffStat = ask("diff", "--cached", "--stat", "--relative", "--no-color", "--no-ext-diff", "--no-textconv")
	return state
}
