package git

import (
	"context"
	"fmt"
	"strings"
)

// hashFiles returns the object name that each of the regular files would get.
func (r *Repo) hashFiles(ctx context.Context, paths []string, options ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	var quoted strings.Builder
	for _, path := range paths {
		quoted.WriteString(`"` + escape.Replace(path) + "\"\n")
	}
	args := append([]string{"hash-object", "--stdin-paths"}, options...)
	out, err := r.output(ctx, command{args: args, stdin: quoted.String()})
	shas := split(out, "\n")
	if err == nil && len(shas) != len(paths) {
		return nil, fmt.Errorf("git hash-object named %d objects for %d files", len(shas), len(paths))
	}
	return shas, err
}

// stageExact makes the index match the working tree at paths, byte for byte: no
// filter runs, no line ending changes, and no flag of the index is heeded.
func (r *Repo) stageExact(ctx context.Context, paths []string) error {
	var gone, links, files, modes []string
	for _, path := range paths {
		switch info := r.lstat(path); {
		case info == nil, info.IsDir() && !r.Exists(path+"/.git"):
			gone = append(gone, path)
		case !info.Mode().IsRegular(): // a symlink or a submodule
			links = append(links, path)
		case info.Mode()&0o100 != 0:
			files, modes = append(files, path), append(modes, "100755")
		default:
			files, modes = append(files, path), append(modes, "100644")
		}
	}
	shas, err := r.hashFiles(ctx, files, "-w", "--no-filters")
	if err != nil {
		return err
	}
	exact := entries{}
	for i, path := range files {
		exact[path] = []string{modes[i] + " " + shas[i] + " 0"}
	}
	if err := r.writeEntries(ctx, exact, append(gone, files...)); err != nil {
		return err
	}
	return r.updateIndex(ctx, links, "--add", "--remove", "--replace")
}
