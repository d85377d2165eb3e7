package private

import (
	"bufio"
	"compress/zlib"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/git/internal/gitindex"
	"github.com/lds/lds/sdk/roots"
)

const (
	alternatesName = "objects/info/alternates"
	largeFiles     = "lfs/objects"
	// manyObjects is the number from which it pays to ask git which of them it has already.
	manyObjects = 100
)

var errForged = errors.New("its content does not match its name")

// Borrowed returns the real folders of objects that the private git of a checkout reads.
func Borrowed(c roots.Checkout) (own, others []string) {
	own = []string{filepath.Join(c.CommonDir, "objects")}
	if _, err := os.Stat(filepath.Join(c.CommonDir, largeFiles)); err == nil {
		own = append(own, filepath.Join(c.CommonDir, largeFiles))
	}
	for line := range strings.Lines(trustedTree(c.CommonDir).read(alternatesName)) {
		if line[0] == '/' {
			others = append(others, strings.TrimSuffix(line, "\n"))
		}
	}
	return own, others
}

func (m *merge) borrowObjects() error {
	return errors.Join(
		m.root.MkdirAll(m.mine.name("objects/pack"), 0o777),
		m.mine.write(alternatesName, m.folder.Seen(m.actual.path("objects"))+"\n", 0o666),
	)
}

// receiveObjects moves the private side's objects to the real one, where the private git still finds them.
func (m *merge) receiveObjects() error {
	if err := m.receiveLoose(); err != nil {
		return err
	}
	for _, entry := range m.mine.list("objects/pack") {
		if stem, ok := strings.CutSuffix(entry.Name(), ".idx"); ok && strings.HasPrefix(stem, "pack-") {
			m.receivePack("objects/pack/" + stem)
		}
	}
	return m.receiveLargeFiles()
}

func (m *merge) receiveLoose() error {
	folders, ids := m.listLoose()
	// Git stores an object anew if it cannot set the time of the copy that it has found, and the real objects are
	// read-only to the private git. So in a checkout that was just copied, git commit -a stores every file again.
	var isSpare map[string]bool
	if len(ids) >= manyObjects {
		isSpare = m.objectsOfHead()
	}
	for _, id := range ids {
		name, kind := "objects/"+id[:2]+"/"+id[2:], ""
		if !isSpare[id] {
			err := m.receiveFile(name, func(content io.Reader) bool {
				kind = m.kindOfLoose(content, id)
				return kind != ""
			})
			if err != nil && !errors.Is(err, errForged) {
				return err
			}
		}
		m.received[id] = kind
		_ = m.mine.fs.Remove(m.mine.name(name))
	}
	if m.moment != Alone {
		return nil // a running git may be about to write in the folders
	}
	for _, folder := range folders {
		_ = m.mine.fs.Remove(m.mine.name(folder))
	}
	return nil
}

// listLoose returns the private side's loose objects, and the folders that are for such.
func (m *merge) listLoose() (folders, ids []string) {
	for _, folder := range m.mine.list("objects") {
		prefix := folder.Name()
		if len(prefix) != 2 || !isHex(prefix) {
			continue
		}
		folders = append(folders, "objects/"+prefix)
		for _, entry := range m.mine.list("objects/" + prefix) {
			if id := prefix + entry.Name(); m.isID(id) {
				ids = append(ids, id)
			}
		}
	}
	return folders, ids
}

// objectsOfHead returns the objects of the real HEAD's commit that the real repository has, which git gc will keep.
// It returns none if git cannot say, as before the first commit.
func (m *merge) objectsOfHead() map[string]bool {
	listing, err := m.git("", "rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--no-walk", head, "--")
	if err != nil {
		return nil
	}
	ids := map[string]bool{}
	for id := range strings.FieldsSeq(listing) {
		ids[id] = true
	}
	return ids
}

// kindOfLoose returns the kind of a loose object, or "" if the file is not the object id.
func (m *merge) kindOfLoose(file io.Reader, id string) string {
	packed := bufio.NewReader(file)
	inflated, err := zlib.NewReader(packed)
	if err != nil {
		return ""
	}
	sum := gitindex.NewHash(m.idSize)
	content := bufio.NewReader(io.TeeReader(inflated, sum))
	header, _ := content.ReadSlice(0)
	kind, size, _ := strings.Cut(string(header), " ")
	length, err := io.Copy(io.Discard, content)
	if _, end := packed.ReadByte(); err != nil || end != io.EOF || size != strconv.FormatInt(length, 10)+"\x00" ||
		!slices.Contains([]string{"blob", "tree", "commit", "tag"}, kind) || hex.EncodeToString(sum.Sum(nil)) != id {
		return ""
	}
	return kind
}

// receiveFile copies a private file to the same real name, if there is none yet and isSound says so of all its bytes.
func (m *merge) receiveFile(name string, isSound func(io.Reader) bool) error {
	target := m.actual.path(name)
	if _, err := os.Lstat(target); err == nil {
		return nil
	}
	source, _, err := m.mine.open(name)
	if err != nil {
		return errForged
	}
	defer func() { _ = source.Close() }()
	if err := m.makeRealFolder(filepath.Dir(target)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), "tmp_obj_") // git gc removes any that is left
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	// The copy is what is checked, since a running program can still change the source.
	size, err := io.Copy(temp, source)
	if err == nil && !isSound(io.NewSectionReader(temp, 0, size)) {
		err = errForged
	}
	if err = errors.Join(err, temp.Chmod(0o444), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), target)
}

// makeRealFolder makes a folder with the rights of that of the objects, which a group may share.
func (m *merge) makeRealFolder(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, err := os.Stat(m.actual.path("objects"))
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(path, 0o777), os.Chmod(path, info.Mode()))
}

func (m *merge) receivePack(stem string) {
	// Git keeps a pack while it is fetching it.
	if m.mine.has(stem+".keep") && m.leave() {
		return
	}
	pack, _, err := m.mine.open(stem + ".pack")
	if err != nil {
		return
	}
	defer func() { _ = pack.Close() }()
	if err := m.w.ReceivePack(m.ctx, pack); err != nil {
		if !m.leave() {
			m.unfinished = true
			m.remark("a pack of objects could not be added to the real repository: %s", oneLine(err))
		}
		return
	}
	for _, suffix := range []string{".idx", ".pack", ".rev", ".keep", ".bitmap", ".mtimes", ".promisor"} {
		_ = m.mine.fs.Remove(m.mine.name(stem + suffix))
	}
	_ = m.mine.fs.Remove(m.mine.name("objects/pack/multi-pack-index"))
}

// receiveLargeFiles copies the objects of git-lfs.
func (m *merge) receiveLargeFiles() error {
	for _, name := range m.mine.walk(largeFiles) {
		id := filepath.Base(name)
		if len(id) != 2*sha256.Size || !isHex(id) || name != filepath.Join(largeFiles, id[:2], id[2:4], id) {
			continue
		}
		err := m.receiveFile(name, func(content io.Reader) bool {
			sum := sha256.New()
			_, err := io.Copy(sum, content)
			return err == nil && hex.EncodeToString(sum.Sum(nil)) == id
		})
		if err != nil && !errors.Is(err, errForged) {
			return err
		}
		if m.moment == Alone {
			m.mine.remove(name, 2)
		}
	}
	return nil
}
