package setup

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lds/lds/host/internal/operator/settings"
	"github.com/lds/lds/sdk/roots"
)

// patternSyntax matches what must be escaped in a pattern of git's ignore files.
var patternSyntax = regexp.MustCompile(`[\\*?\[]`)

// keepOutOfGit returns the lines of .git/info/exclude that keep the given files of one checkout from being
// committed, since they hold this machine's paths. A file that git tracks gets a note instead.
func keepOutOfGit(ctx context.Context, paths []string) (exclude settings.File, notes []string) {
	for _, path := range paths {
		checkout, ok := roots.FindCheckout(path)
		if !ok {
			continue
		}
		relative := strings.TrimPrefix(path, checkout.Path+"/")
		tracked := exec.CommandContext(ctx, "git", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", relative)
		tracked.Dir = checkout.Path
		if tracked.Run() == nil {
			notes = append(notes, "git tracks "+relative+", and the change has paths of this machine. A worktree "+
				"that is added later gets the committed file, without the change: run this again then, or use --user.")
			continue
		}
		exclude.Path = filepath.Join(checkout.CommonDir, "info", "exclude")
		exclude.Edits = append(exclude.Edits, settings.Add("/"+patternSyntax.ReplaceAllString(relative, `\$0`)))
	}
	return exclude, notes
}
