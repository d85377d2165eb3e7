// Package format reads and writes packs: a zstd stream around a GNU tar that
// holds pack.toml, the project under payload/, and pack.sums.
//
// Times are kept to the second, and hard-linked files are stored twice. A manifest may have 64 MiB, and a path
// 4,095 bytes.
package format

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// Version is the format that is written, and the newest that is read.
const Version = 2

// The codes of the errors that blame a pack.
const (
	CodeCorrupt     = "pack_corrupt"
	CodeUnsafe      = "pack_unsafe"
	CodeUnsupported = "pack_unsupported"
)

const (
	manifestName = "pack.toml"
	payloadName  = "payload"
	maxManifest  = 64 << 20
	maxPath      = 4095
	maxName      = 255
)

// A Manifest describes a pack. Its paths start from the project's root, unless they are absolute.
type Manifest struct {
	FormatVersion int    `toml:"format_version" json:"format_version"`
	CreatedAt     string `toml:"created_at" json:"created_at"`
	SourceRoot    string `toml:"source_root" json:"source_root"`
	ProjectName   string `toml:"project_name" json:"project_name"`
	LDSVersion    string `toml:"lds_version" json:"lds_version"`
	// Checksums names the layout of pack.sums, and is empty if there is none.
	Checksums string `toml:"checksums,omitempty" json:"checksums"`
	// RootMode holds the permissions of the root, which has no entry.
	RootMode uint32 `toml:"root_mode,omitzero" json:"-"`
	Lists
}

// Lists says what a pack holds, and what was left out of it.
type Lists struct {
	Stats               Stats        `toml:"stats" json:"stats"`
	NoLinkReportApplied []string     `toml:"no_link_report_applied,omitempty" json:"no_link_report_applied"`
	KeptOverSecret      []Kept       `toml:"kept_over_secret,omitempty" json:"kept_over_secret"`
	SkippedSecret       []Skipped    `toml:"skipped_secret,omitempty" json:"skipped_secret"`
	SkippedNoise        []Skipped    `toml:"skipped_noise,omitempty" json:"skipped_noise"`
	SkippedCache        []Cache      `toml:"skipped_cache,omitempty" json:"skipped_cache"`
	SkippedOther        []Skipped    `toml:"skipped_other,omitempty" json:"skipped_other"`
	Symlinks            []Symlink    `toml:"symlinks,omitempty" json:"symlinks"`
	ClaudeLinks         *LinkSummary `toml:"claude_links" json:"claude_links"`
	Worktrees           []Worktree   `toml:"worktrees,omitempty" json:"worktrees"`
	WorktreeOf          *WorktreeOf  `toml:"worktree_of" json:"worktree_of"`
	Warnings            []string     `toml:"warnings,omitempty" json:"warnings"`
}

// Stats counts the payload. Only a pack with checksums is sure to count its folders.
type Stats struct {
	FileCount      int64 `toml:"file_count" json:"file_count"`
	SymlinkCount   int64 `toml:"symlink_count" json:"symlink_count"`
	DirectoryCount int64 `toml:"directory_count" json:"directory_count,omitempty"`
	TotalBytes     int64 `toml:"total_bytes" json:"total_bytes"`
}

// Kept is a file that a keep glob saved from a secret rule.
type Kept struct {
	Path          string `toml:"path" json:"path"`
	KeepPattern   string `toml:"keep_pattern" json:"keep_pattern"`
	SecretPattern string `toml:"secret_pattern" json:"secret_pattern"`
}

// Skipped is a file that was left out.
type Skipped struct {
	Path   string `toml:"path" json:"path"`
	Reason string `toml:"reason" json:"reason"`
	// Tracked marks a secret whose content still travels in git's objects.
	Tracked bool `toml:"tracked,omitempty" json:"tracked,omitempty"`
}

// Cache is a cache folder. Its figures count what was left out of it.
type Cache struct {
	Path       string    `toml:"path" json:"path"`
	Reason     string    `toml:"reason" json:"reason"`
	FileCount  int64     `toml:"file_count" json:"file_count"`
	TotalBytes int64     `toml:"total_bytes" json:"total_bytes"`
	Secrets    []Skipped `toml:"secrets,omitempty" json:"secrets"`
}

// Symlink is a link that was packed.
type Symlink struct {
	Path        string `toml:"path" json:"path"`
	Target      string `toml:"target" json:"target"`
	OutsideRoot bool   `toml:"outside_root" json:"outside_root"`
}

// LinkSummary stands for the links under .claude/, which are many and alike.
type LinkSummary struct {
	Count int `toml:"count" json:"count"`
	// SharedRoot is the deepest folder that holds all their targets.
	SharedRoot string `toml:"shared_root" json:"shared_root"`
}

// Worktree is a linked worktree of the packed repository.
type Worktree struct {
	Name string `toml:"name" json:"name"`
	// Path is nil if the worktree is outside the root.
	Path       *string `toml:"path" json:"path"`
	SourcePath string  `toml:"source_path" json:"source_path"`
	Included   bool    `toml:"included" json:"included"`
}

// WorktreeOf names the repository of a root that is itself a linked worktree.
type WorktreeOf struct {
	Name       string `toml:"name" json:"name"`
	AdminPath  string `toml:"admin_path" json:"admin_path"`
	ParentRoot string `toml:"parent_root" json:"parent_root"`
}

func (m *Manifest) encode() ([]byte, error) {
	data, err := toml.Marshal(m)
	if len(data) > maxManifest {
		return nil, sdk.Errorf(
			sdk.CodeTooLarge,
			"the manifest would be over 64 MiB; list folders of links under no_link_report, "+
				"or of secrets under cache_dirs, in [pack]",
		)
	}
	// A file's name can be any bytes, but TOML is UTF-8.
	return bytes.ToValidUTF8(data, []byte("\uFFFD")), err
}

func decodeManifest(data []byte) (*Manifest, error) {
	m := &Manifest{}
	meta, err := toml.Decode(string(data), m)
	if err != nil {
		return nil, corrupt("%s cannot be read: %s", manifestName, clip.Line(err.Error(), 300))
	}
	for _, key := range []string{
		"format_version", "created_at", "source_root", "project_name", "lds_version", "stats.file_count",
		"stats.symlink_count", "stats.total_bytes",
	} {
		if !meta.IsDefined(strings.Split(key, ".")...) {
			return nil, corrupt("%s has no %s", manifestName, key)
		}
	}
	return m, nil
}

// check finds the faults that forbid acting on the manifest.
func (m *Manifest) check() error {
	if m.FormatVersion < 1 || m.FormatVersion > Version {
		return sdk.Errorf(CodeUnsupported, "the pack has format %d, and this lds reads 1 to %d; use a newer lds",
			m.FormatVersion, Version)
	}
	if m.Checksums != "" && m.Checksums != sumsLayout {
		return sdk.Errorf(CodeUnsupported,
			"the pack has checksums of the kind %q, which this lds does not know; use a newer lds", clip.Line(m.Checksums, 50))
	}
	if s := m.Stats; min(s.FileCount, s.SymlinkCount, s.DirectoryCount, s.TotalBytes) < 0 {
		return corrupt("%s has a negative count", manifestName)
	}
	for _, link := range m.Symlinks {
		if !plain(link.Path) {
			return unsafe(link.Path, "is a link in the manifest with no plain relative path")
		}
	}
	for _, w := range m.Worktrees {
		if !IsName(w.Name) || w.Path != nil && !plain(*w.Path) {
			return unsafe(w.Name, "is a worktree in the manifest with no plain name and relative path")
		}
	}
	if of := m.WorktreeOf; of != nil &&
		(!IsName(of.Name) || !filepath.IsAbs(of.AdminPath) || !filepath.IsAbs(of.ParentRoot)) {
		return unsafe(of.Name, "is the manifest's worktree_of, with no plain name and absolute paths")
	}
	return nil
}

// IsName reports whether name can only be one entry of a folder.
func IsName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= maxName && !strings.ContainsAny(name, "/\x00")
}

// plain reports whether path is relative, clean, and stays below where it starts.
func plain(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if !IsName(name) {
			return false
		}
	}
	return len(path) <= maxPath
}

func corrupt(format string, args ...any) error {
	return sdk.Errorf(CodeCorrupt, "the pack is damaged, or is no pack: "+format+"; copy or create it again", args...)
}

func unsafe(name, fault string) error {
	return sdk.Errorf(CodeUnsafe, "archive entry %q %s; refusing the archive", clip.Line(name, 300), fault)
}
