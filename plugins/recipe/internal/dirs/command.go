package dirs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/lds/lds/internal/tomledit"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

const usage = `Usage: lds recipe-dir add FOLDER | list | remove FOLDER

Manage recipes.dirs in config.toml: the folders whose justfiles hold recipes for
every project. A later folder wins over an earlier one. The rest of the file is
kept as it is.
`

// Command returns `lds recipe-dir`.
func Command() sdk.Command {
	return sdk.Command{Name: "recipe-dir", Summary: "Add, list or remove folders of global recipes", Run: run}
}

func run(ctx context.Context, in *sdk.Invocation) error {
	switch args := in.Args; {
	case slices.Contains(args, "--help") || slices.Contains(args, "-h"):
		fmt.Fprint(in.Stdout, usage)
		return nil
	case slices.Equal(args, []string{"list"}):
		for _, dir := range Recipes.Get(in.Session.Settings).Dirs {
			fmt.Fprintln(in.Stdout, roots.Abs(Default(in.Session.Settings), dir))
		}
		return nil
	case len(args) == 2 && (args[0] == "add" || args[0] == "remove") && args[1] != "" && utf8.ValidString(args[1]):
		return change(ctx, in, args[0] == "add", roots.Abs("", args[1]))
	}
	fmt.Fprint(in.Stderr, usage)
	return sdk.ExitStatus(2)
}

func change(ctx context.Context, in *sdk.Invocation, adding bool, dir string) error {
	unlock, err := store.Lock(ctx, filepath.Join(in.Session.StateDir, "config.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	path := roots.Real(in.Session.ConfigPath) // a link into the user's dotfiles stays a link
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	doc, err := tomledit.Parse(string(data))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	listed, err := listedIn(doc)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	isDir := func(item string) bool { return roots.Abs(Default(in.Session.Settings), item) == dir }

	verb := "removed"
	switch present := slices.ContainsFunc(listed, isDir); {
	case adding && present:
		fmt.Fprintf(in.Stderr, "warn: '%s' is already in recipes.dirs\n", dir)
		return nil
	case adding:
		verb = "added"
		err = doc.Append(dirsKey, tomledit.Quote(dir))
	case !present:
		return fmt.Errorf("'%s' not found in recipes.dirs", dir)
	default:
		for i, item := range slices.Backward(listed) {
			if err == nil && isDir(item) {
				err = doc.Remove(dirsKey, i)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cannot change recipes.dirs in %s, so edit it by hand: %w", path, err)
	}
	if err := store.WriteFile(path, []byte(doc.String()), 0o600); err != nil {
		return err
	}
	fmt.Fprintf(in.Stdout, "%s: %s\n", verb, dir)
	return nil
}

var dirsKey = []string{"recipes", "dirs"}

// listedIn returns the items of recipes.dirs.
func listedIn(doc *tomledit.Document) ([]string, error) {
	var config struct {
		Recipes struct{ Dirs []string }
	}
	if err := doc.Decode(&config); err != nil {
		return nil, err
	}
	if _, found := doc.Literal(dirsKey); !found && len(config.Recipes.Dirs) > 0 {
		return nil, errors.New("spell the setting as recipes.dirs, in lower case")
	}
	return config.Recipes.Dirs, nil
}
