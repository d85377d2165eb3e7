package snapshot

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/plugins/sandbox/internal/undo/history"
	"github.com/lds/lds/sdk/disk"
	"github.com/lds/lds/sdk/roots"
)

const (
	// maxConverted bounds a file that is compared with a blob but for its CRs.
	maxConverted = 8 << 20
	// maxListing bounds git's list of a commit's files, in bytes.
	maxListing = 256 << 20
	// Asking git takes about as long as copying freeCopies bytes, where opening a
	// file counts as fileCost.
	freeCopies = 4 << 20
	fileCost   = 64 << 10
)

// A commit tells which blobs the HEAD of a repository has. The nil commit has none.
type commit struct {
	top   string
	blobs func() map[string]string
}

// gitDirAt returns the git folder whose blobs stand for the files of the
// checkout at dir, in a snapshot of top. There is none for a nested repository
// with a git folder of its own, since a run can delete that with its files.
func gitDirAt(top, dir string) (string, bool) {
	checkout, ok := roots.FindCheckout(dir)
	if !ok || checkout.Path != dir {
		return "", false
	}
	safe := dir == top || !roots.Within(top, checkout.CommonDir) || roots.Within(top+"/.git", checkout.CommonDir)
	return checkout.CommonDir, safe
}

func (s *scan) commitAt(dir string) *commit {
	return &commit{top: dir, blobs: sync.OnceValue(func() map[string]string {
		if _, ok := gitDirAt(s.top, dir); !ok {
			return nil
		}
		// With no commit yet, or no git, every file is copied.
		listing, _ := git.Output(s.ctx, s.session, git.Plumbing(dir, "ls-tree", "-r", "-z", "HEAD"), maxListing)
		blobs := make(map[string]string, strings.Count(listing, "\x00"))
		for line := range strings.SplitSeq(listing, "\x00") {
			header, path, _ := strings.Cut(line, "\t")
			if _, id, isBlob := strings.Cut(header, " blob "); isBlob {
				blobs[path] = id
			}
		}
		return blobs
	})}
}

// blobAt returns the id, in binary, of the blob at the absolute path, or "".
func (c *commit) blobAt(path string) string {
	if c == nil {
		return ""
	}
	id, _ := hex.DecodeString(c.blobs()[path[len(c.top)+1:]])
	return string(id)
}

// capture makes sure that a file's content can be brought back, or says why it cannot.
//
// It compares the bytes themselves with git's blob, and trusts neither git's
// index nor its attributes, so filters and line-ending settings cannot mislead it.
func (s *scan) capture(f folder, entry, old *Entry) (skipped Reason, _ error) {
	path, size := f.Path()+"/"+entry.Name, entry.Stamp.Size
	if size > s.maxFile {
		return TooLarge, nil
	}
	file, err := f.Open(entry.Name)
	if errors.Is(err, fs.ErrPermission) {
		return Unreadable, nil
	}
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()

	var blob string
	if s.copyFreely.Add(-size-fileCost) < 0 {
		blob = f.commit.blobAt(path)
	}
	if blob == "" && s.cache.size()+size > s.maxCopies {
		return NoRoom, nil
	}
	sum, asBlob := sha256.New(), blobHash(blob, size)
	var sums io.Writer = sum
	if blob != "" {
		sums = io.MultiWriter(sum, asBlob)
	}
	if _, err := history.Copy(s.ctx, sums, io.LimitReader(file, size)); err != nil {
		return 0, err
	}
	sum.Sum(entry.Sum[:0])
	switch {
	case old != nil && old.Mode.IsRegular() && old.Text != "" && old.Sum == entry.Sum:
		entry.Text, entry.CRLF = old.Text, old.CRLF
	case blob != "" && string(asBlob.Sum(nil)) == blob:
		entry.Text = blob
	case blob != "" && isBlobWithCRLF(file, entry, blob):
		entry.Text, entry.CRLF = blob, true
	case s.cache.has(entry.Sum, size):
	case s.cache.size()+size > s.maxCopies:
		return NoRoom, nil
	default:
		entry.Sum, entry.Stamp.Size, err = s.cache.put(s.ctx, io.NewSectionReader(file, 0, size))
		if disk.IsFull(err) {
			entry.Stamp.Size = size
			return NoRoom, nil
		}
	}
	return 0, err
}

// blobHash returns the hash that names a blob of the given size, in a
// repository that has the id like.
func blobHash(like string, size int64) hash.Hash {
	sum := sha1.New()
	if len(like) == sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

// isBlobWithCRLF reports whether the file is the blob with CRLF for each LF.
func isBlobWithCRLF(file *os.File, entry *Entry, blob string) bool {
	if entry.Stamp.Size > maxConverted {
		return false
	}
	data := make([]byte, entry.Stamp.Size)
	if _, err := file.ReadAt(data, 0); err != nil || bytes.Count(data, []byte("\r\n")) != bytes.Count(data, []byte("\n")) {
		return false
	}
	converted := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	sum := blobHash(blob, int64(len(converted)))
	sum.Write(converted)
	return string(sum.Sum(nil)) == blob && sha256.Sum256(data) == entry.Sum
}
