package tools

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/sandbox/internal/run"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

type snapshotArgs struct {
	MaxDepth    int  `json:"max_depth" default:"2" min:"1"`
	MaxEntries  int  `json:"max_entries" default:"200" min:"1"`
	ReadmeBytes int  `json:"readme_bytes" default:"12000" min:"0"`
	IncludeGit  bool `json:"include_git" default:"true"`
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
}

func projectSnapshot() sdk.Tool {
	return sdk.Tool{
		Name:        "project_snapshot",
		Description: "Call this first: the root's files, a shallow tree, the README, git status and diff statistics.",
		Effect:      sdk.Read,
		Lean:        true,
		Handler:     sdk.Handle(takeSnapshot),
	}
}

func takeSnapshot(ctx context.Context, s *sdk.Session, in snapshotArgs) (out snapshotResult, err error) {
	top, err := listTree(ctx, s, treeArgs{MaxDepth: 1, MaxEntries: maxListed, RespectGitignore: true})
	if err != nil {
		return out, err
	}
	out.Root = s.Root
	out.RootFiles = slices.DeleteFunc(top.Entries, func(name string) bool { return strings.HasSuffix(name, "/") })
	if out.Tree, err = listTree(
		ctx,
		s,
		treeArgs{MaxDepth: in.MaxDepth, MaxEntries: in.MaxEntries, RespectGitignore: true},
	); err != nil {
		return out, err
	}
	if name := pickReadme(out.RootFiles); name != "" && in.ReadmeBytes > 0 {
		out.Readme = &readme{Path: name}
		if err := out.Readme.read(ctx, s, min(in.ReadmeBytes, s.MaxOutput)); err != nil {
			out.Readme.Error = err.Error()
		}
	}
	if _, ok := roots.FindCheckout(s.Root); ok && in.IncludeGit {
		out.Git = readGitState(ctx, s)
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

func (r *readme) read(ctx context.Context, s *sdk.Session, limit int) error {
	f, err := openText(ctx, s, r.Path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)))
	if r.Content, r.Truncated = string(data), f.Size() > int64(limit); r.Truncated {
		r.Content = strings.ToValidUTF8(r.Content, "")
	}
	return err
}

func readGitState(ctx context.Context, s *sdk.Session) *gitState {
	const maxOutput = 16 << 10
	state := &gitState{}
	git := func(args ...string) string {
		printed, err := run.Git(ctx, s, s.Root, maxOutput, append(args, "--", ".")...)
		if err != nil {
			state.Error = cmp.Or(state.Error, err.Error())
		}
		return strings.TrimSuffix(printed, "\n")
	}
	state.Status = git("-c", "color.status=false", "status", "--short", "--branch")
	state.DiffStat = git("diff", "--stat", "--relative", "--no-color", "--no-ext-diff", "--no-textconv")
	state.StagedDiffStat = git("diff", "--cached", "--stat", "--relative", "--no-color", "--no-ext-diff", "--no-textconv")
	return state
}
