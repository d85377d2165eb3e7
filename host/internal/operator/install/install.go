// Package install puts plugins in the user's plugin folder, and pins them.
package install

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/host/internal/core/config"
	"github.com/lds/lds/host/internal/core/supervisor"
	"github.com/lds/lds/host/internal/launch"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/store"
)

const maxSize = 1 << 30

// Plugins installs the plugin in source, a binary or a .tar.gz of `make dist`, under the name in
// its manifest. Any later plugin in an archive is one that the first needs, and is installed unless
// one of its name is. If sum is set, source must have that SHA-256. A plugin that does not start
// is refused, and what was installed stays.
func Plugins(ctx context.Context, cfg *config.Config, source, sum string) (installed []launch.Binary, err error) {
	if err := os.MkdirAll(cfg.Dirs.Plugins, 0o700); err != nil {
		return nil, err
	}
	present := launch.Discover(cfg.Dirs.Search(), nil)
	err = eachPlugin(source, sum, func(name string, binary io.Reader) error {
		if installed != nil && slices.ContainsFunc(present, func(b launch.Binary) bool { return b.Name == name }) {
			return nil
		}
		b, err := installOne(ctx, cfg, binary)
		if err != nil {
			return fmt.Errorf("%s was not installed: %w", source, err)
		}
		installed = append(installed, b)
		return nil
	})
	if err == nil && installed == nil {
		err = fmt.Errorf("%s: the archive holds no %s* file", source, protocol.BinaryPrefix)
	}
	return installed, err
}

func installOne(ctx context.Context, cfg *config.Config, binary io.Reader) (launch.Binary, error) {
	staging, err := os.MkdirTemp(cfg.Dirs.Plugins, ".new")
	if err != nil {
		return launch.Binary{}, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged := filepath.Join(staging, protocol.BinaryPrefix+"new")
	out, err := os.OpenFile(staged, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if err != nil {
		return launch.Binary{}, err
	}
	pin, err := launch.Checksum(io.TeeReader(binary, out))
	if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
		return launch.Binary{}, err
	}
	name, err := askName(ctx, cfg, staged)
	if err != nil {
		return launch.Binary{}, err
	}

	// Between the two steps a running host finds a mismatch, and keeps the old one.
	target := filepath.Join(cfg.Dirs.Plugins, protocol.BinaryPrefix+name)
	if err := store.WriteFile(target+launch.PinSuffix, []byte(pin+"  "+filepath.Base(target)+"\n"),
		0o644); err != nil {
		return launch.Binary{}, err
	}
	if err := os.Rename(staged, target); err != nil {
		return launch.Binary{}, err
	}
	return launch.BinaryAt(target)
}

// eachPlugin calls use for each plugin's binary in source. The name is empty unless source is an archive.
func eachPlugin(source, sum string, use func(name string, binary io.Reader) error) error {
	if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return fmt.Errorf("%s must be a plugin's binary or .tar.gz archive, of at most 1 GiB", source)
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if sum != "" {
		got, err := launch.Checksum(io.NewSectionReader(file, 0, maxSize))
		if err != nil || !strings.EqualFold(got, sum) {
			return fmt.Errorf("%s has the SHA-256 %s, not %s", source, got, sum)
		}
	}
	if !strings.HasSuffix(source, ".tar.gz") && !strings.HasSuffix(source, ".tgz") {
		return use("", file)
	}
	plain, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for archive := tar.NewReader(io.LimitReader(plain, maxSize)); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		name, ok := strings.CutPrefix(path.Base(entry.Name), protocol.BinaryPrefix)
		if !ok || !protocol.IsName(name) || entry.Typeflag != tar.TypeReg {
			continue
		}
		if err := use(name, archive); err != nil {
			return err
		}
	}
}

func askName(ctx context.Context, cfg *config.Config, path string) (string, error) {
	p := supervisor.New(launch.Binary{Name: "new", Path: path}, hclog.NewNullLogger())
	defer p.Close()
	manifest, err := catalog.Describe(ctx, p, cfg.Settings)
	if err == nil && !protocol.IsName(manifest.GetName()) {
		err = fmt.Errorf("its manifest gives %q, which is no name for a plugin", manifest.GetName())
	}
	return manifest.GetName(), err
}

// Remove deletes a plugin's binary and its pin.
func Remove(b launch.Binary) error {
	if err := os.Remove(b.Path); err != nil {
		return err
	}
	if err := os.Remove(b.Path + launch.PinSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
