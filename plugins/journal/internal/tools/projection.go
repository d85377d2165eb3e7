package tools

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
)

const (
	fileProjection = "file"

	codeNotAttached = "projection_not_attached"
	codeNoChapters  = "no_closed_chapters"
)

type projectionArgs struct {
	inProject
	Name string `json:"name" desc:"The projection; the only one is file"`
}

func (in projectionArgs) check() error {
	if in.Name != fileProjection {
		return sdk.Errorf(sdk.CodeNotFound, "projection not found: %s; the only one is file", clip.Line(in.Name, 200))
	}
	return nil
}

type outputArgs struct {
	projectionArgs
	OutputPath string `json:"output_path,omitempty" desc:"The Markdown file; default: the attached one, or workspace/journal.md"`
}

// defaultOutput returns where the projection goes unless a call says otherwise,
// and whether the environment attaches it.
func (p project) defaultOutput() (path string, enabled bool) {
	_, enabled = os.LookupEnv("LDS_JOURNAL_FILE_ENABLE")
	if enabled && p.own {
		path = os.Getenv("LDS_JOURNAL_FILE_OUTPUT_PATH")
	}
	return cmp.Or(path, "workspace/journal.md"), enabled
}

// attached returns the projection's path, or "". What a tool set counts before the environment.
func (p project) attached(tx *database.Tx) (string, error) {
	settings, err := tx.Settings(database.Projections)
	path, set := settings[fileProjection]
	if byDefault, enabled := p.defaultOutput(); enabled && !set {
		path = byDefault
	}
	return path, err
}

// output judges a path for the projection.
func (p project) output(name string) (files.Path, error) {
	scope := p.scope()
	target, err := scope.Resolve(name, files.Write)
	if err != nil {
		return target, err
	}
	db, err := scope.Resolve(database.Name, files.Read)
	if err == nil && strings.HasPrefix(strings.ToLower(target.Abs()), strings.ToLower(db.Abs())) {
		return target, sdk.Errorf(sdk.CodePathNotAllowed,
			"%s belongs to the journal's database; choose another output_path", target)
	}
	if info, err := target.Lstat(); err == nil && !info.Mode().IsRegular() {
		return target, sdk.Errorf(sdk.CodeInvalidArgument, "%s is not a regular file; choose another output_path", target)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	return target, nil
}

func attach(p project, in outputArgs) (string, error) {
	byDefault, _ := p.defaultOutput()
	target, err := p.output(cmp.Or(in.OutputPath, byDefault))
	if err := cmp.Or(in.check(), err); err != nil {
		return "", err
	}
	return update(p, func(tx *database.Tx) (string, error) {
		text := fmt.Sprintf("projection 'file' attached; journal_projection_rebuild writes %s", target)
		return text, tx.Set(database.Projections, fileProjection, target.String())
	})
}

func detach(p project, in projectionArgs) (string, error) {
	path, err := view(p, p.attached)
	if err := cmp.Or(in.check(), err); err != nil || path == "" {
		return "projection 'file' was not attached", err
	}
	return update(p, func(tx *database.Tx) (string, error) {
		return "projection 'file' detached", tx.Set(database.Projections, fileProjection, "")
	})
}

// rebuild writes the file inside a transaction, so that of two at once the later state wins.
func rebuild(p project, in outputArgs) (string, error) {
	if err := in.check(); err != nil {
		return "", err
	}
	return update(p, func(tx *database.Tx) (string, error) {
		attached, err := p.attached(tx)
		if err != nil {
			return "", err
		}
		if in.OutputPath == "" && attached == "" {
			return "", sdk.Errorf(codeNotAttached,
				"projection 'file' is not attached; give output_path, or call journal_projection_attach")
		}
		target, err := p.output(cmp.Or(in.OutputPath, attached))
		if err != nil {
			return "", err
		}
		text, err := p.render(tx, database.Query{}, false)
		if err != nil || text == "" {
			return "", cmp.Or[error](err,
				sdk.Errorf(codeNoChapters, "no chapter is closed, so nothing was written; journal_dump shows open ones too"))
		}
		remark, err := p.replace(tx, target, text)
		if in.OutputPath != "" {
			remark = " (one-shot) to " + target.Abs() + remark
		}
		return "projection 'file' rebuilt" + remark, err
	})
}

// replace writes text to target. A file there that holds something other than
// a projection of ours is first moved aside, which the remark then says. The
// write is an undo step.
func (p project) replace(tx *database.Tx, target files.Path, text string) (remark string, err error) {
	written, err := tx.Settings(database.Written)
	if err != nil {
		return "", err
	}
	finish := sdk.RecordRun(p.ctx, p.session, sdk.Run{Dir: p.session.Root, Paths: []string{target.Abs()}})
	defer finish()
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	switch old, err := hashOf(target); {
	case errors.Is(err, fs.ErrNotExist), old == hash, err == nil && old == written[target.String()]:
	case err != nil:
		return "", err
	default:
		backup, err := p.backUp(target)
		if err != nil {
			return "", err
		}
		remark = fmt.Sprintf("\nThe file that was there is kept as %s.", backup)
	}
	if err := target.Write(strings.NewReader(text), 0); err != nil {
		return "", err
	}
	return remark, tx.Set(database.Written, target.String(), hash)
}

func hashOf(p files.Path) (string, error) {
	f, _, err := p.Open()
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func (p project) backUp(target files.Path) (files.Path, error) {
	stem := strings.TrimSuffix(target.Abs(), filepath.Ext(target.Abs()))
	for ms := now(); ; ms++ {
		backup, err := p.scope().Resolve(fmt.Sprintf("%s.md.bak.%d", stem, ms), files.Entry)
		if err != nil {
			return backup, err
		}
		if _, err := backup.Lstat(); err != nil {
			return backup, target.Rename(backup)
		}
	}
}
