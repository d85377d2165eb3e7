package history

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/lds/lds/plugins/sandbox/internal/git"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/proc"
	"github.com/lds/lds/sdk/store"
)

// A GitBlob names committed content that was found to be a file's, byte for
// byte. A snapshot needs no copy of such a file. A step makes one.
type GitBlob struct {
	// GitDir is the repository's git folder, and ID the blob's name in binary.
	GitDir, ID string
	// CRLF says that the file had CRLF for each LF of the blob.
	CRLF bool
}

// A BlobReader reads blobs one after another, with one git for each repository.
type BlobReader struct {
	ctx     context.Context
	session *sdk.Session
	running map[string]*catFile
}

// NewBlobReader returns a BlobReader, which must be closed. It starts nothing yet.
func NewBlobReader(ctx context.Context, s *sdk.Session) *BlobReader {
	return &BlobReader{ctx: context.WithoutCancel(ctx), session: s, running: map[string]*catFile{}}
}

// Bind makes the state's Open read its Blob.
func (r *BlobReader) Bind(state *State) {
	blob := state.Blob
	source := fmt.Sprintf("git's object %x", blob.ID)
	state.Open = Checked(source, state.Sum, func() (io.ReadCloser, error) {
		content, err := r.open(blob)
		if err != nil {
			return nil, sdk.Errorf(store.CodeUnreadable, "%s, in %s, cannot be read: %w", source, blob.GitDir, err)
		}
		return io.NopCloser(content), nil
	})
}

// Close ends the gits.
func (r *BlobReader) Close() {
	for _, cat := range r.running {
		_, _ = cat.requests.Close(), cat.pipe.Close()
		<-cat.ended
	}
	clear(r.running)
}

func (r *BlobReader) open(blob GitBlob) (_ io.Reader, err error) {
	cat := r.running[blob.GitDir]
	if cat == nil {
		if cat, err = r.start(blob.GitDir); err != nil {
			return nil, err
		}
		r.running[blob.GitDir] = cat
	}
	content, err := cat.read(blob.ID)
	if err != nil || !blob.CRLF {
		return content, err
	}
	data, err := io.ReadAll(content)
	return bytes.NewReader(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))), err
}

// A catFile is a running `git cat-file --batch`.
type catFile struct {
	requests *os.File
	pipe     *io.PipeReader
	replies  *bufio.Reader
	// unread is what is left of the last blob.
	unread *io.LimitedReader
	ended  chan struct{}
}

func (r *BlobReader) start(gitDir string) (*catFile, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout := io.Pipe()
	cat := &catFile{requests: requests, pipe: replies, replies: bufio.NewReader(replies), ended: make(chan struct{})}
	// Without a work tree given, git would enter a submodule's own, which may have been deleted.
	cmd := git.Plumbing("/", "--git-dir", gitDir, "--work-tree", "/", "cat-file", "--batch")
	cmd.Stdin, cmd.Stdout, cmd.MaxOutput, cmd.Timeout = stdin, stdout, 1000, time.Hour
	go func() {
		defer close(cat.ended)
		result, err := proc.Run(r.ctx, r.session, cmd)
		if err == nil {
			err = fmt.Errorf("git ended: %s", strings.TrimSpace(result.Stderr))
		}
		_, _ = stdout.CloseWithError(err), stdin.Close()
	}()
	return cat, nil
}

func (c *catFile) read(id string) (io.Reader, error) {
	if c.unread != nil {
		c.unread.N++ // a newline follows each blob
		if _, err := io.Copy(io.Discard, c.unread); err != nil {
			return nil, err
		}
		c.unread = nil
	}
	fmt.Fprintf(c.requests, "%x\n", id) // if git has ended, the reply says why
	header, err := c.replies.ReadString('\n')
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, os.ErrNotExist
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	c.unread = &io.LimitedReader{R: c.replies, N: size}
	return c.unread, err
}
