package format

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// maxUncounted bounds the entries of kinds that a manifest does not count.
const maxUncounted = 500_000

// An Index lists the entries of a pack, each after its folder.
type Index struct {
	Entries []Entry
	// Stats counts them.
	Stats Stats

	manifest *Manifest
	at       map[string]int
	// uncounted and spare are the entries and the bytes that the manifest has no figure for.
	uncounted, spare int64
	summed           bool
}

// Find returns the entry at path, or the zero Entry.
func (x *Index) Find(path string) Entry {
	if i, ok := x.at[path]; ok {
		return x.Entries[i]
	}
	return Entry{}
}

// add appends the entry for h, if it is in the payload, after any folders that it implies.
func (x *Index) add(h *tar.Header) error {
	name := strings.TrimSuffix(h.Name, "/")
	if strings.HasPrefix(h.Name, "/") && h.Typeflag != tar.TypeXGlobalHeader ||
		slices.Contains(strings.Split(name, "/"), "..") {
		return unsafe(h.Name, "leads outside the destination")
	}
	path, inPayload := strings.CutPrefix(name, payloadName+"/")
	e := Entry{Path: path, ModTime: h.ModTime.Unix(), Mode: uint32(h.Mode & 0o777)}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		e.Kind, e.Size = File, h.Size
	case tar.TypeDir:
		e.Kind, e.Mode = Dir, uint32(h.Mode&0o3777)
	case tar.TypeSymlink:
		e.Kind, e.Target, e.Sum = Link, h.Linkname, Checksum(0, []byte(h.Linkname))
	case tar.TypeLink:
		e.Kind, e.Target = HardLink, strings.TrimPrefix(h.Linkname, payloadName+"/")
	case tar.TypeXGlobalHeader:
		inPayload = false
	default:
		return unsafe(h.Name, "is a device, a FIFO or of an unknown type")
	}
	switch {
	case name == payloadName && e.Kind != Dir:
		return unsafe(h.Name, "is not a folder")
	case !inPayload:
		x.spare += 512 + min(max(h.Size, 0), maxSpare)
		if x.spare > maxSpare {
			return unsafe(h.Name, "unpacks to more than the manifest says")
		}
		return nil
	case !plain(path):
		return unsafe(h.Name, "has no plain relative path")
	case e.Kind == Link && (e.Target == "" || len(e.Target) > maxPath), e.Kind == HardLink && !plain(e.Target):
		return unsafe(h.Name, "is a link with a bad target")
	case x.summed:
		return corrupt("%q comes after the checksums", path)
	}
	return x.insert(e)
}

func (x *Index) insert(e Entry) error {
	if i, ok := x.at[e.Path]; ok {
		if e.Kind != Dir || x.Entries[i].Kind != Dir {
			return unsafe(e.Path, "comes twice")
		}
		x.Entries[i] = e // it was implied before
		x.uncounted++
		return x.checkCounts(e)
	}
	if dir, _ := Split(e.Path); dir != "" {
		switch x.Find(dir).Kind {
		case Dir:
		case 0:
			if err := x.insert(Entry{Path: dir, Kind: Dir, Mode: 0o755, ModTime: time.Now().Unix()}); err != nil {
				return err
			}
		default:
			return unsafe(e.Path, "lies under a symlink or a file of the archive")
		}
	}
	switch e.Kind {
	case File:
		if e.Size > x.manifest.Stats.TotalBytes-x.Stats.TotalBytes {
			return unsafe(e.Path, "unpacks to more than the manifest says")
		}
		x.Stats.FileCount++
		x.Stats.TotalBytes += e.Size
	case Link:
		x.Stats.SymlinkCount++
	case Dir:
		x.Stats.DirectoryCount++
	case HardLink:
		x.uncounted++
	}
	x.at[e.Path], x.Entries = len(x.Entries), append(x.Entries, e)
	return x.checkCounts(e)
}

func (x *Index) checkCounts(last Entry) error {
	limit := x.manifest.Stats
	if x.manifest.Checksums == "" {
		limit.DirectoryCount = maxUncounted
	}
	if x.manifest.FormatVersion == 1 {
		limit.SymlinkCount = max(limit.SymlinkCount, maxUncounted) // it counts those of .claude/ apart
	}
	if s := x.Stats; s.FileCount > limit.FileCount || s.SymlinkCount > limit.SymlinkCount ||
		s.DirectoryCount > limit.DirectoryCount ||
		x.uncounted > maxUncounted {
		return unsafe(last.Path, "is one entry more than the manifest says")
	}
	return nil
}

// checkSums compares pack.sums with what was read.
func (x *Index) checkSums(sums io.Reader) error {
	left, seen := x.Stats.FileCount+x.Stats.SymlinkCount, make([]bool, len(x.Entries))
	lines := bufio.NewScanner(sums)
	for ; lines.Scan(); left-- {
		path, sum, ok := parseSum(lines.Text())
		i, found := x.at[path]
		switch {
		case !ok:
			return errors.Join(lines.Err(), errors.New(sumsName+" has a bad line"))
		case !found || seen[i] || x.Entries[i].Kind != File && x.Entries[i].Kind != Link:
			return fmt.Errorf("%.300q has a checksum, but is missing", path)
		case x.Entries[i].Sum != sum:
			return fmt.Errorf("%q does not match its checksum", path)
		}
		seen[i] = true
	}
	if lines.Err() == nil && left != 0 {
		return fmt.Errorf("%d entries have no checksum", left)
	}
	x.summed = true
	return lines.Err()
}

func (x *Index) checkWhole() error {
	switch m := x.manifest; {
	case m.Checksums != "" && !x.summed:
		return corrupt("its checksums are missing")
	case m.Checksums != "" && x.Stats != m.Stats, x.Stats.FileCount+x.uncounted < m.Stats.FileCount:
		return corrupt("it holds less than its manifest says")
	}
	return nil
}
