package git

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	backupFolder = "lds.backup"
	// The plan is renamed when the command fails, which works on a full disk.
	planName = "plan.json"
	// failedPlanName may go on with "-" and the commit at which the command left HEAD.
	failedPlanName = "failed.json"
)

// A Backup holds the index and some files as they were before a git command,
// so that they can be put back with no filter and no free disk space.
//
// Git never writes into a file: it deletes it, and makes a new one. So a hard
// link keeps the old content, at no cost. A checkout has one Backup at most.
type Backup struct {
	repo *Repo
	BackupPlan
	// Failed says that the command ended with an error, and was not just cut off.
	Failed bool
}

// A BackupPlan describes the checkout before the command. It is stored as JSON.
type BackupPlan struct {
	Version int `json:"version"`
	// Tool is the tool that runs the command.
	Tool      string    `json:"tool"`
	Head      string    `json:"head"`
	Branch    string    `json:"branch"`
	Operation Operation `json:"operation,omitempty"`
	// Target is the commit that a switch is to move HEAD to.
	Target string `json:"target,omitempty"`
	// The paths that the command may change, by what was there. The content of
	// Files[i] is kept under the name i. They are bytes, since a name need not be UTF-8.
	Files   [][]byte `json:"files"`
	Folders [][]byte `json:"folders"`
	Absent  [][]byte `json:"absent"`
}

// BackUp keeps the index and the relative paths. Call Discard or PutBack after the command.
func (r *Repo) BackUp(plan BackupPlan, paths []string) (*Backup, error) {
	b := &Backup{repo: r, BackupPlan: plan}
	b.Version = 1
	b.Discard()
	if err := b.fill(paths); err != nil {
		b.Discard()
		return nil, err
	}
	return b, nil
}

func (b *Backup) fill(paths []string) error {
	if err := os.Mkdir(b.file(""), 0o777); err != nil {
		return err
	}
	if err := keep(b.repo.gitFile("index"), b.file("index")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, path := range paths {
		switch info := b.repo.lstat(path); {
		case info == nil:
			b.Absent = append(b.Absent, []byte(path))
		case info.IsDir():
			b.Folders = append(b.Folders, []byte(path))
		default:
			if err := keep(filepath.Join(b.repo.Path, path), b.content(len(b.Files))); err != nil {
				return err
			}
			b.Files = append(b.Files, []byte(path))
		}
	}
	data, err := json.Marshal(b.BackupPlan)
	if err != nil {
		return err
	}
	return os.WriteFile(b.file(planName), data, 0o666)
}

// PendingBackup returns the Backup that an earlier call left behind, or nil.
func (r *Repo) PendingBackup() *Backup {
	b := &Backup{repo: r}
	for _, name := range b.planNames() {
		data, err := os.ReadFile(b.file(name))
		if err != nil || json.Unmarshal(data, &b.BackupPlan) != nil {
			continue
		}
		b.Failed = name != planName
		if _, head, found := strings.Cut(name, "-"); found {
			b.Target = head
		}
		return b
	}
	return nil
}

// planNames lists the names that the plan may have.
func (b *Backup) planNames() []string {
	failed, _ := fs.Glob(os.DirFS(b.file("")), failedPlanName+"*")
	return append(failed, planName)
}

// Repo returns the Repo to run the command with. Making a link gives a file a
// new change time, which git would otherwise take for an edit.
func (b *Backup) Repo() *Repo { return b.repo.withSettings("core.trustCtime=false") }

// MarkFailed notes that the command has ended with an error. head is empty, or
// the commit to which the command moved HEAD without writing its files.
func (b *Backup) MarkFailed(head string) {
	name := failedPlanName
	if head != "" {
		name, b.Target = name+"-"+head, head
	}
	b.Failed = true
	_ = os.Rename(b.file(planName), b.file(name)) // at worst it counts as cut off
}

// Discard deletes the backup, and the plan first so that half a backup is never used.
func (b *Backup) Discard() {
	for _, name := range b.planNames() {
		_ = os.Remove(b.file(name))
	}
	_ = os.RemoveAll(b.file(""))
}

func (b *Backup) file(name string) string { return filepath.Join(b.repo.GitDir, backupFolder, name) }

func (b *Backup) content(i int) string { return b.file(strconv.Itoa(i)) }

// lstat describes what is at the relative path, or returns nil. It follows no link on the way.
func (r *Repo) lstat(path string) fs.FileInfo {
	if blocker := r.firstNonFolder(path); blocker != "" && blocker != path {
		return nil
	}
	info, err := os.Lstat(filepath.Join(r.Path, path))
	if err != nil {
		return nil
	}
	return info
}

// keep gives the file or symlink at from the second name to. Where the file
// system cannot, it makes a copy with the same mode and time.
func keep(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if err := os.Link(from, to); err == nil || !info.Mode().IsRegular() {
		return err
	}
	return copyWithTime(from, to)
}

// copyWithTime keeps the time of the file. By that of the index, git knows
// which of its entries may hide a change made in the same instant.
func copyWithTime(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Chmod(info.Mode()), target.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// RefreshIndex updates the file times that the index remembers.
func (r *Repo) RefreshIndex(ctx context.Context) {
	_, _ = r.write(ctx, "update-index", "-q", "--unmerged", "--refresh") // only speed depends on it
}
