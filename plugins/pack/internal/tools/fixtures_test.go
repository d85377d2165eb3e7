package tools

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/sdk/sdktest"
)

type (
	args  = sdktest.Args
	texts = map[string]string
)

// project returns a host whose root is a repository of files, and the folder around the root.
func project(t *testing.T, files texts) (h *sdktest.Host, around string) {
	h = sdktest.New(t, Plugin())
	sdktest.InitRepo(t, h.Root(), files)
	return h, filepath.Dir(h.Root())
}

func equal(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s:\n got %s\nwant %s", what, text, want)
	}
}

// lds runs `lds pack`, which must end with the given status, and returns all that it printed.
func lds(t *testing.T, h *sdktest.Host, status int, args ...string) string {
	t.Helper()
	stdout, stderr, exit := h.Command("pack", args...)
	if exit != status {
		t.Fatalf("lds pack %q: exit %d\n%s%s", args, exit, stdout, stderr)
	}
	return stdout + stderr
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// picture describes all that is under dir, but for the content of worktrees' pointers.
func picture(t *testing.T, dir string) string {
	var lines strings.Builder
	sdktest.Must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		target, _ := os.Readlink(path)
		var content []byte
		if info.Mode().IsRegular() && info.Name() != ".git" && info.Name() != "gitdir" {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(&lines, "%q %v %d %s %.4x\n", path[len(dir):], info.Mode(), info.ModTime().Unix(), target,
			sha256.Sum256(content))
		return err
	}))
	return lines.String()
}

func paths(skipped []format.Skipped) (found []string) {
	for _, s := range skipped {
		found = append(found, s.Path)
	}
	return found
}

func manifest(version, files, links, bytes int, more string) string {
	return fmt.Sprintf(
		"format_version = %d\ncreated_at = \"2026-01-02T03:04:05Z\"\nsource_root = \"/old/proj\"\n"+
			"project_name = \"proj\"\nlds_version = \"0.15.0\"\n"+
			"[stats]\nfile_count = %d\nsymlink_count = %d\ntotal_bytes = %d\n%s",
		version,
		files,
		links,
		bytes,
		more,
	)
}

// A member is an entry of a forged pack. Its text is a file's content or a link's target.
type member struct {
	kind       byte
	name, text string
}

func forge(t *testing.T, manifest string, members ...member) []byte {
	var plain bytes.Buffer
	w := tar.NewWriter(&plain)
	for _, m := range append([]member{{tar.TypeReg, "pack.toml", manifest}}, members...) {
		h := &tar.Header{Format: tar.FormatGNU, Typeflag: m.kind, Name: m.name, Mode: 0o755, Linkname: m.text}
		if m.kind == tar.TypeReg {
			h.Size, h.Linkname = int64(len(m.text)), ""
		}
		sdktest.Must(t, w.WriteHeader(h))
		_, err := w.Write([]byte(m.text)[:h.Size])
		sdktest.Must(t, err)
	}
	sdktest.Must(t, w.Close())
	return zstd.EncodeTo(nil, plain.Bytes())
}
