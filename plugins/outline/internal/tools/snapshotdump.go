package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/files"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

type folderArgs struct {
	output
	OutputDir string `json:"output_dir" desc:"The folder to write in, from the root"`
}

// name returns where the snapshot at index i of all goes.
func (in folderArgs) name(all []shelf.Snapshot, i int) string {
	folder := fmt.Sprintf("v%0*d_%d", max(2, len(strconv.Itoa(len(all)))), i+1, all[i].Timestamp)
	return filepath.Join(in.OutputDir, folder, "book"+in.extension())
}

// write exports the snapshot at index i of all, and returns the file's path.
func (in folderArgs) write(
	ctx context.Context,
	scope *files.Scope,
	v shelf.Volume,
	all []shelf.Snapshot,
	i int,
) (string, error) {
	b, err := v.Load(ctx, all[i])
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return "", err
	}
	data, err := in.render(b, nil, true)
	if err != nil {
		return "", err
	}
	p, err := in.target(scope, in.name(all, i), data)
	if err != nil {
		return "", err
	}
	return p.Abs(), p.Write(bytes.NewReader(data), 0)
}

type dumpSnapshotArgs struct {
	snapshotArgs
	folderArgs
}

func dumpSnapshot(ctx context.Context, s *sdk.Session, in dumpSnapshotArgs) (out sdk.Noted, _ error) {
	v, snapshot, err := in.find(ctx, s)
	if err != nil {
		return out, err
	}
	all, damage := v.Snapshots(ctx)
	i := slices.IndexFunc(all, func(other shelf.Snapshot) bool { return other.Timestamp == snapshot.Timestamp })
	if i < 0 {
		return out, sdk.Errorf(sdk.CodeNotFound, "snapshot %d has just been deleted", snapshot.Timestamp)
	}
	finish := recordExport(ctx, s, in.name(all, i))
	path, err := in.write(ctx, files.NewScope(ctx, s), v, all, i)
	return sdk.Noted{Value: "Snapshot dumped to: " + path + warning(damage), Note: finish()}, err
}

type dumpSnapshotsArgs struct {
	inBook
	folderArgs
}

func dumpSnapshots(ctx context.Context, s *sdk.Session, in dumpSnapshotsArgs) (out sdk.Noted, _ error) {
	v, err := in.volume(s)
	if err != nil {
		return out, err
	}
	all, damage := v.Snapshots(ctx)
	if len(all) == 0 {
		return sdk.Noted{Value: noSnapshots + warning(damage)}, nil
	}
	names := make([]string, len(all))
	for i := range all {
		names[i] = in.name(all, i)
	}
	finish := recordExport(ctx, s, names...)
	defer func() { out.Note = finish() }()
	scope := files.NewScope(ctx, s)
	var rows, warnings strings.Builder
	count := 0
	for i := range all {
		switch path, err := in.write(ctx, scope, v, all, i); {
		case err == nil:
			count++
			fmt.Fprintf(&rows, "- %s\n", path)
		case sdk.AsError(err).Code == store.CodeUnreadable:
			warnings.WriteString(warning(err))
		default:
			return out, fmt.Errorf("stopped after %d of %d snapshots: %w", count, len(all), err)
		}
	}
	dir := roots.Abs(s.Root, in.OutputDir)
	out.Value = fmt.Sprintf("Dumped %d snapshots to: %s\n\n%s%s%s", count, dir, &rows, &warnings, warning(damage))
	return out, nil
}
