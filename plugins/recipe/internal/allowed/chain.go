package allowed

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/recipe/internal/dirs"
	"github.com/lds/lds/plugins/recipe/internal/just"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/roots"
)

// The levels of the chain.
const (
	Global  = "global"
	Project = "project"
)

// A Justfile is one file of the chain. It has either Top or Err.
type Justfile struct {
	Level string       `json:"level"`
	Path  string       `json:"source_path"`
	Top   *just.Module `json:"-"`
	Err   error        `json:"-"`

	sources *just.Sources
}

// GlobalPlaces returns the folders and files after the default one that may
// hold global recipes, from the lowest priority up.
func GlobalPlaces(s *sdk.Session) []string {
	if s.GlobalRecipeDir == "" {
		return dirs.Configured(s.Settings)
	}
	return append([]string{s.GlobalRecipeDir}, dirs.Configured(s.Settings)...)
}

func (rs *Recipes) findJustfiles(s *sdk.Session, projects []string) {
	add := func(level string, candidates []string) {
		rs.Watched = append(rs.Watched, candidates...)
		if path := just.Find(candidates); path != "" {
			rs.Justfiles = slices.DeleteFunc(rs.Justfiles, func(f *Justfile) bool { return f.Path == path })
			rs.Justfiles = append(rs.Justfiles, &Justfile{Level: level, Path: path})
		}
	}
	add(Global, just.Candidates(dirs.Default(s.Settings)))
	for _, place := range GlobalPlaces(s) {
		if isFolder(place) {
			add(Global, just.Candidates(place))
		} else {
			add(Global, []string{place})
		}
	}
	var candidates []string
	for _, dir := range projects {
		candidates = append(candidates, just.Candidates(dir)...)
	}
	add(Project, candidates)
}

func (f *Justfile) load(ctx context.Context, s *sdk.Session, loader *just.Loader) {
	f.Top, f.sources, f.Err = loader.Load(ctx, s, f.Path)
	if f.Err != nil || s.Mode == sdk.Yolo {
		return
	}
	// Whoever can write a part of a justfile can run anything, and file tools
	// know such a part only by its name.
	for _, path := range f.sources.Watched {
		name := strings.ToLower(filepath.Base(path))
		_, present := f.sources.Texts[path]
		if strings.HasSuffix(name, ".just") || name == "justfile" || name == ".justfile" || !present && isFolder(path) {
			continue
		}
		resolved := roots.Real(path)
		inProject := roots.Within(s.Root, resolved) || f.Level == Project && roots.Within(filepath.Dir(f.Path), path)
		if inProject && !roots.Reserved(s, resolved) {
			f.Top, f.Err = nil, sdk.Errorf(just.CodeBroken,
				"%s includes %s, which an agent could write; the user must give it a name that ends in .just", f.Path,
				path)
			return
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// mayDefine guesses from its text whether a file that cannot be read has the recipe.
func (f *Justfile) mayDefine(namepath string) bool {
	name := namepath[strings.LastIndexByte(namepath, ':')+1:]
	return f.sources.HasLine(name+":", name+" ", "@"+name+":", "@"+name+" ")
}

// Volatile reports whether the recipes may depend on files that are not watched.
func (rs *Recipes) Volatile() bool {
	return slices.ContainsFunc(rs.Justfiles, func(f *Justfile) bool { return f.sources.Unsure })
}
