// Package files gives a tool the files that an agent may touch, and no others.
//
// A path is allowed if, with its links resolved, it lies in the session's root
// or in a worktree that the caller owns, is in no .git, and is not hidden by
// the user's config. It can also be read if it lies in a folder that the config
// lists under [files] read. To be written it must be outside lds's own folders
// and other agents' worktrees, and not be protected: see [Protection]. A refusal
// has the code path_not_allowed, or not_owned. [Ask] turns it into a request if a
// person could lift it, and what they grant is then allowed too.
//
// Files are opened from a handle on the root, one folder at a time and through
// no link, so what was judged is what is opened, whatever changes in between.
//
// The folders that "dependencies" stands for under [files] read are found by programs outside the project, so no
// file that the agent can write has a say. A path may have 4,096 bytes.
//
// [ReadFile] and [WriteFile] serve most plugins; a [Scope] does the rest. A
// plugin that uses the package lists [Config] in its Plugin.Config.
package files

import (
	"bytes"
	"context"
	"io"

	"github.com/lds/lds/sdk"
)

// ReadFile returns the content of the regular file that the agent named. One
// of more than limit bytes is refused as too_large.
func ReadFile(ctx context.Context, s *sdk.Session, name string, limit int64) ([]byte, error) {
	p, err := NewScope(ctx, s).Resolve(name, Read)
	if err != nil {
		return nil, err
	}
	return p.ReadAll(limit)
}

// WriteFile creates or replaces the file that the agent named, as [Path.Write]
// does, and returns where it is.
func WriteFile(ctx context.Context, s *sdk.Session, name string, data []byte) (Path, error) {
	p, err := NewScope(ctx, s).Resolve(name, Write)
	if err != nil {
		return Path{}, err
	}
	return p, p.Write(bytes.NewReader(data), 0)
}

// ReadAll returns the content of the regular file at p. One of more than limit
// bytes is refused as too_large.
func (p Path) ReadAll(limit int64) ([]byte, error) {
	f, info, err := p.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info.IsDir() {
		return nil, p.notAFile(info.Mode())
	}
	var content bytes.Buffer
	if info.Size() <= limit {
		content.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
			return nil, p.explain(err)
		}
	}
	if size := max(info.Size(), int64(content.Len())); size > limit {
		return nil, sdk.Errorf(sdk.CodeTooLarge, "%s is too large: it has %d bytes, and the limit is %d", p, size, limit)
	}
	return content.Bytes(), nil
}
