package restore

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/roots"
)

const (
	maxGitFile  = 1 << 20
	maxGitFiles = 16 << 20
	// maxConfigs bounds the runs of git that one pack can cause.
	maxConfigs = 500
)

// gitFiles keeps the small files that may be git's pointers or config, by their paths.
type gitFiles struct {
	text  map[string]string
	bytes int64
}

// keeping returns visit, changed to keep those files as they pass.
func (g *gitFiles) keeping(visit func(format.Entry, io.Reader) error) func(format.Entry, io.Reader) error {
	return func(e format.Entry, content io.Reader) error {
		_, name := format.Split(e.Path)
		wanted := name == ".git" || name == "gitdir" || name == "commondir" || isConfigName(name)
		if e.Kind != format.File || !wanted || e.Size > maxGitFile || g.bytes+e.Size > maxGitFiles {
			return visit(e, content)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		g.text[e.Path], g.bytes = string(data), g.bytes+e.Size
		return visit(e, bytes.NewReader(data))
	}
}

func isConfigName(name string) bool {
	return strings.EqualFold(name, "config") || strings.EqualFold(name, "config.worktree")
}

// isGitDir reports whether git could take a folder of the pack for its own.
func isGitDir(index *format.Index, dir string) bool {
	return strings.EqualFold(filepath.Base(dir), ".git") || index.Find(filepath.Join(dir, "HEAD")).Kind != 0
}

// A Setting is a piece of git's config that runs a program, or brings in config from elsewhere.
type Setting struct {
	File  string `json:"file"`
	Key   string `json:"key"`
	Value string `json:"value"`
}

// audit lists what in the pack decides what runs.
func (p *plan) audit(ctx context.Context, s *sdk.Session) {
	r, configs := p.result, 0
	for _, e := range p.index.Entries {
		dir, name := format.Split(e.Path)
		above, folder := format.Split(dir)
		switch {
		case e.Kind == format.Dir || e.Kind == format.HardLink:
		case strings.EqualFold(folder, "hooks") && isGitDir(p.index, above),
			strings.EqualFold(name, "hooks") && isGitDir(p.index, dir):
			if !strings.HasSuffix(name, ".sample") {
				r.Hooks = append(r.Hooks, e.Path)
			}
		case isConfigName(name) && isGitDir(p.index, dir):
			text, ok := p.gitFiles.text[e.Path]
			if configs++; !ok || configs > maxConfigs || !p.auditConfig(ctx, s, e.Path, text) {
				r.GitConfigCommands = append(
					r.GitConfigCommands,
					Setting{e.Path, "(unread)", "it could not be read as git config; look at it yourself"},
				)
			}
		case strings.EqualFold(name, ".git"), name == "commondir" && isGitDir(p.index, dir):
			p.auditPointer(e)
		case p.Protected(e.Path):
			r.ProtectedFiles = append(r.ProtectedFiles, e.Path)
		}
	}
}

// auditPointer reports a file that sends git to a repository outside the destination, unless it was wired so.
func (p *plan) auditPointer(e format.Entry) {
	if _, wired := p.inside[e.Path]; wired {
		return
	}
	dir, name := format.Split(e.Path)
	target := e.Target
	if e.Kind == format.File {
		target = pointerTarget(p.gitFiles.text[e.Path])
	}
	if target == "" || !roots.Within(p.Dest, from(filepath.Join(p.Dest, dir), target)) {
		p.result.GitConfigCommands = append(
			p.result.GitConfigCommands,
			Setting{e.Path, "(" + name + " leads outside)", target},
		)
	}
}

func (p *plan) auditConfig(ctx context.Context, s *sdk.Session, path, text string) (read bool) {
	listed, err := proc.Run(ctx, s, proc.Cmd{
		Argv: []string{"git", "config", "--file", "-", "--no-includes", "--list", "--null"},
		Dir:  "/", Stdin: strings.NewReader(text), MaxOutput: 4 * maxGitFile, Unconfined: true,
	})
	if err != nil || listed.ExitCode != 0 || listed.Truncated {
		return false
	}
	for record := range strings.SplitSeq(listed.Stdout, "\x00") {
		key, value, _ := strings.Cut(record, "\n")
		escapes := key == "core.worktree" && !roots.Within(p.Dest, from(filepath.Join(p.Dest, filepath.Dir(path)), value))
		if escapes || runsProgram(key, value) {
			p.result.GitConfigCommands = append(p.result.GitConfigCommands, Setting{path, key, value})
		}
	}
	return true
}

// runsProgram judges a setting as `git config --list` spells it.
func runsProgram(key, value string) bool {
	section, _, _ := strings.Cut(key, ".")
	name := key[strings.LastIndexByte(key, '.')+1:]
	switch {
	case slices.Contains([]string{"include", "includeif", "pager", "hook"}, section), strings.HasPrefix(value, "!"):
		return true
	case strings.HasPrefix(value, "ext::"), strings.HasPrefix(key, "url.ext::"), section == "protocol" && name == "allow":
		return true
	case name == "path":
		return section != "submodule"
	}
	return slices.ContainsFunc(
		strings.Fields(`command cmd program helper editor pager askpass fsmonitor hookspath hook gitproxy
		clean smudge process textconv external driver uploadpack receivepack vcs difffilter
		browser viewer httpd tunnel smtpserver templatedir`),
		func(ending string) bool { return strings.HasSuffix(name, ending) },
	)
}
