// Package scaffold writes the first version of a new plugin.
package scaffold

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/lds/lds/sdk/protocol"
)

const sdkModule = "github.com/lds/lds/sdk"

//go:embed template/*.txt
var files embed.FS

// Write makes the module of the plugin name in a new folder of the working
// directory, and returns that folder. sdkDir, if set, holds the sdk to build with.
func Write(ctx context.Context, name, sdkDir string) (string, error) {
	if !regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`).MatchString(name) {
		return "", fmt.Errorf(
			"%q is no name for a plugin: use up to 40 small letters, digits and hyphens, a letter first", name)
	}
	dir, replace := protocol.BinaryPrefix+name, ""
	if sdkDir != "" {
		sdkDir, _ = filepath.Abs(sdkDir)
		if mod, _ := os.ReadFile(filepath.Join(sdkDir, "go.mod")); !strings.Contains(string(mod), "module "+sdkModule) {
			return "", fmt.Errorf("--sdk must name the sdk folder of a checkout of lds, and %s is not that", sdkDir)
		}
		replace = fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %s\n", sdkModule, strconv.Quote(sdkDir))
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	fill := strings.NewReplacer("NAME_", strings.ReplaceAll(name, "-", "_")+"_", "NAME", name, "REPLACE\n", replace)
	entries, _ := files.ReadDir("template")
	for _, entry := range entries {
		text, _ := files.ReadFile("template/" + entry.Name())
		if err := os.WriteFile(filepath.Join(dir, strings.TrimSuffix(entry.Name(), ".txt")),
			[]byte(fill.Replace(string(text))), 0o644); err != nil {
			return "", err
		}
	}
	tidy := exec.CommandContext(ctx, "go", "mod", "tidy")
	tidy.Dir = dir
	if out, err := tidy.CombinedOutput(); err != nil {
		_ = os.RemoveAll(dir)
		return "", fmt.Errorf(
			"go mod tidy: %w\n%sA plugin needs Go, and the sdk: if that is not published, name its folder with --sdk",
			err, out)
	}
	return dir, nil
}
