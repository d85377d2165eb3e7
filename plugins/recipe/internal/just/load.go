package just

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/proc"
)

// CodeBroken is the error code for a justfile that cannot be used.
const CodeBroken = "justfile_broken"

const (
	dumpTimeout = 10 * time.Second
	maxDump     = 64 << 20
	maxCached   = 64
)

// A Loader reads justfiles, and runs just again only when the text of one, or
// just itself, has changed. The zero value is ready, and safe for concurrent use.
type Loader struct {
	mu    sync.Mutex
	dumps map[[sha256.Size]byte]*Module
}

// Load returns the justfile at path, which the caller must not change. The
// Sources come with an error too.
func (l *Loader) Load(ctx context.Context, s *sdk.Session, path string) (*Module, *Sources, error) {
	sources, err := readSources(path)
	if err != nil {
		return nil, sources, sdk.Errorf(CodeBroken, "cannot read the justfile %s: %w", path, err)
	}
	digest := sources.digest()
	l.mu.Lock()
	top := l.dumps[digest]
	l.mu.Unlock()
	if top != nil {
		return top, sources, nil
	}

	top, err = dump(ctx, s, path)
	if err != nil {
		return nil, sources, err
	}
	after, err := readSources(path)
	steady := err == nil && after.digest() == digest
	if err := sources.complete(top, path); err != nil {
		return nil, sources, err
	}
	if steady && !sources.Unsure {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.dumps == nil || len(l.dumps) >= maxCached {
			l.dumps = map[[sha256.Size]byte]*Module{}
		}
		l.dumps[digest] = top
	}
	return top, sources, nil
}

// complete adds to the dump of the justfile at path what only its text tells.
func (s *Sources) complete(top *Module, path string) error {
	// Dumps name their files from just 1.39 on.
	if top.Source == "" {
		top.Source, top.lacksOne = path, true
	}
	for m := range top.All() {
		for name, sub := range m.Modules {
			sub.Source = cmp.Or(sub.Source, s.moduleFile(m.Source, name))
			if sub.Source == "" {
				return sdk.Errorf(
					CodeBroken, "cannot find the file of the module %s in %s; just 1.39 or later would name it", name, m.Source,
				)
			}
		}
		m.Source = filepath.Clean(m.Source)
		if !slices.Contains(s.Watched, m.Source) {
			s.Watched, s.Unsure = append(s.Watched, m.Source), true
		}
	}
	undumped := Undumped{
		SetsInterpreter: s.mention("script-interpreter"),
		Functions:       s.functions(),
		// Functions came with just 1.49, where they need `set unstable`.
		AnyFunction: s.Unsure && (top.ModulePath != nil || top.Settings.Unstable),
		ReadsEnv:    s.Unsure || s.mention("env(") || s.mention("env (") || s.mention("env_var"),
	}
	for m := range top.All() {
		m.Undumped = undumped
	}
	return nil
}

func (s *Sources) mention(word string) bool {
	for _, text := range s.Texts {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

func dump(ctx context.Context, s *sdk.Session, path string) (*Module, error) {
	result, err := proc.Run(ctx, s, proc.Cmd{
		Argv: []string{"just", "--justfile", path, "--color", "never", "--dump", "--dump-format", "json"},
		Dir:  filepath.Dir(path), Env: Environ(), Timeout: dumpTimeout, MaxOutput: maxDump,
		Unconfined: true, // a dump evaluates nothing
	})
	switch {
	case err != nil:
		return nil, err
	case result.TimedOut:
		return nil, sdk.Errorf(sdk.CodeTimeout, "just took over %s to read %s", dumpTimeout, path)
	case result.ExitCode != 0:
		return nil, sdk.Errorf(CodeBroken, "just --dump failed for %s: %s", path,
			clip.String(strings.TrimSpace(result.Stderr), 2000))
	}
	var top Module
	if err := json.Unmarshal([]byte(result.Stdout), &top); err != nil {
		return nil, sdk.Errorf(CodeBroken,
			"just --dump JSON parse failed for %s: %w; this version of just is not supported", path, err)
	}
	return &top, nil
}
