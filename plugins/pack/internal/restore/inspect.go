package restore

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/lds/lds/plugins/pack/internal/disk"
	"github.com/lds/lds/plugins/pack/internal/format"
)

// An Inspection is a pack's manifest and, if they were asked for, its paths.
type Inspection struct {
	*format.Manifest
	Files []string `json:"files,omitempty"`

	index *format.Index
}

// Inspect reads the manifest alone, unless files is set: then it reads and checks the whole pack.
func Inspect(ctx context.Context, archive string, files bool, progress func(done, total int64)) (*Inspection, error) {
	f, err := openArchive(archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if !files {
		manifest, err := format.ReadManifest(ctx, f)
		if err != nil {
			return nil, err
		}
		return &Inspection{Manifest: manifest}, nil
	}
	r, err := newReader(ctx, f, progress)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	found := &Inspection{Manifest: r.Manifest}
	if found.index, err = r.Walk(nil); err != nil {
		return nil, err
	}
	for _, e := range found.index.Entries {
		found.Files = append(found.Files, e.Path)
	}
	return found, nil
}

// A Verdict tells of a sound pack.
type Verdict struct {
	Archive string       `json:"archive"`
	Stats   format.Stats `json:"stats"`
	// Checksums is false for a pack that has none, of which only the structure was checked.
	Checksums bool `json:"checksums"`
	// Against is the folder that was compared with the pack, if any.
	Against string `json:"against,omitempty"`
	// Differences lists the entries that it lacks, or has with another type, content or mode.
	Differences []string `json:"differences"`
}

// Verify checks a whole pack, and compares the folder against with it, unless that is "".
func Verify(ctx context.Context, archive, against string, progress func(done, total int64)) (*Verdict, error) {
	found, err := Inspect(ctx, archive, true, progress)
	if err != nil {
		return nil, err
	}
	v := &Verdict{Archive: archive, Stats: found.index.Stats, Checksums: found.Checksums != "", Against: against}
	if against == "" {
		return v, nil
	}
	tree, err := disk.Open(against)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	buffer := make([]byte, 128<<10)
	for _, e := range found.index.Entries {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !arrived(tree, found.index, e, buffer) {
			v.Differences = append(v.Differences, e.Path)
		}
	}
	return v, nil
}

func arrived(tree *disk.Tree, index *format.Index, e format.Entry, buffer []byte) bool {
	info, err := tree.Stat(e.Path)
	switch {
	case err != nil:
		return false
	case e.Kind == format.Link:
		target, _ := tree.Readlink(e.Path)
		return target == e.Target
	case e.Kind == format.Dir:
		return info.Type == fs.ModeDir && info.Mode&0o777 == e.Mode&0o777
	case e.Kind == format.HardLink || isPointer(index, e.Path): // a restore rewrites a pointer
		return info.Type == 0
	case info.Type != 0 || info.Size != e.Size || info.Mode&0o777 != e.Mode:
		return false
	}
	var sum uint32
	_, err = tree.Read(e.Path, func(content io.Reader) error {
		for {
			n, err := content.Read(buffer)
			sum = format.Checksum(sum, buffer[:n])
			if err != nil {
				return err
			}
		}
	})
	return errors.Is(err, io.EOF) && sum == e.Sum
}
