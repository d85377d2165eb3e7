package lend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/plugins/git/internal/private"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
)

// cloneFlags returns what the script in front of git needs for a clone at the top of a project that has no repository.
// A client may be running there, so no protected file may appear, even for a moment.
func cloneFlags(ctx context.Context, l *loan) []string {
	if len(l.folders) > 0 {
		return nil
	}
	rules, err := files.NewScope(ctx, l.session).Rules(l.top)
	if err != nil {
		return nil // the confinement fails for the same reason
	}
	return []string{"--env=LDS_GIT_NEW_TOP=" + l.top, "--env=LDS_GIT_NEW_PATTERNS=" + private.SparsePatterns(rules)}
}

// adoptMade makes a real repository, submodule or worktree in place of each .git that the run has made.
func (ld *Lender) adoptMade(ctx context.Context, l *loan) {
	folders := slices.Clone(l.folders)
	for _, made := range l.shared.Made() {
		f, report, err := ld.adopt(ctx, l, made, folders)
		if f != nil {
			folders = append(folders, f)
		}
		if err != nil {
			report.Refused = true
			report.Remarks = append(report.Remarks, fmt.Sprintf(
				"%s could not be made a real repository: %s. "+
					"Git would obey its config outside the confinement, so it was moved to %s",
				filepath.Dir(made.Path),
				strings.Join(strings.Fields(err.Error()), " "),
				made.Folder,
			))
			_ = os.Remove(filepath.Join(made.Folder, "path"))
		} else {
			_ = os.RemoveAll(made.Folder)
		}
		_ = ld.note(l, report)
	}
}

func (ld *Lender) adopt(
	ctx context.Context, l *loan, made gitstep.Made, folders []*private.Folder,
) (_ *private.Folder, report private.Report, _ error) {
	top, moved := filepath.Dir(made.Path), filepath.Join(made.Folder, gitstep.MadeName)
	info, err := os.Lstat(moved)
	switch {
	case err != nil:
		return nil, report, err
	case made.Path != gitDirOf(top) || roots.Real(made.Path) != made.Path,
		!roots.Within(l.top, top) || roots.InGitDir(top):
		return nil, report, errors.New("no repository can be there")
	case info.IsDir():
		f, report, err := private.Adopt(ctx, l.session, top, moved, l.kit.View, folders)
		if err != nil {
			return nil, report, err
		}
		ld.mu.Lock()
		defer ld.mu.Unlock()
		ld.folderFor(l, f.Checkout)
		ld.folders[folderKey{l.session.Owner, f.Checkout, f.View}] = f
		if ld.trusted == nil {
			ld.trusted = map[string]bool{}
		}
		ld.trusted[f.CommonDir] = true
		return f, report, nil
	case info.Mode().IsRegular():
		target, _ := strings.CutPrefix(firstLine(moved), "gitdir: ")
		for _, f := range slices.Backward(folders) {
			if gitDir, ok := f.Holds(roots.Abs(top, target)); ok {
				report, err = f.AdoptPart(ctx, l.session, top, gitDir, folders)
				return nil, report, err
			}
		}
	}
	return nil, report, errors.New("it leads to no repository of the project's")
}

func firstLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	line, _, _ := strings.Cut(string(text), "\n")
	return line
}
