package landing

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lds/lds/plugins/git/internal/prepare"
)

// Of the ignored files, a checkout keeps only these from one check to the next.
// Anything else, such as a build's output, could stand in for a source that has gone.
var (
	// dependencies are kept while the files that declare them stay the same.
	dependencies = []string{
		"node_modules/", ".pnpm-store/", "**/.yarn/cache/", "**/.yarn/unplugged/",
		".venv/", "venv/", "vendor/", ".bundle/", "Pods/", ".terraform/",
	}
	// buildCaches belong to tools that tell by themselves what is out of date.
	// The programs that cargo has built are not among them: it links those again.
	buildCaches = []string{
		".mypy_cache/", ".ruff_cache/", ".gradle/", ".zig-cache/", ".turbo/", "**/.next/cache/",
		"**/target/*/deps/", "**/target/*/build/", "**/target/*/incremental/", "**/target/*/.fingerprint/",
		"**/target/CACHEDIR.TAG", "**/target/.rustc_info.json",
	}
)

// declaredName is the file, in the checkout's git folder, that tells what its dependencies were installed from.
const declaredName = "lds.dependencies"

// renew makes the checkout what a new worktree at the commit would be, but for
// dependencies and build caches. It returns notes on what the checkout lacks.
func (c *checkout) renew(ctx context.Context, commit string) ([]string, error) {
	if err := c.ResetHard(ctx, commit); err != nil {
		return nil, err
	}
	manifests, err := prepare.FindManifests(ctx, c.Repo)
	if err != nil {
		return nil, err
	}
	record, declared := filepath.Join(c.GitDir, declaredName), manifests.Fingerprint()
	kept := buildCaches
	if last, _ := os.ReadFile(record); string(last) == declared {
		kept = slices.Concat(buildCaches, dependencies)
	}
	if err := c.RemoveUntrackedBut(ctx, kept); err != nil {
		return nil, err
	}
	if err := os.WriteFile(record, []byte(declared), 0o600); err != nil {
		return nil, err
	}
	_, notes := c.ignored.CopyTo(ctx, c.Repo)
	return append(notes, manifests.LinkNeighbours(c.source)...), nil
}
