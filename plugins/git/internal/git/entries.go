package git

import (
	"context"
	"slices"
	"strings"
)

const (
	submoduleMode = "160000"
	linkMode      = "120000"
)

// entries maps each path of an index to its "MODE SHA STAGE", of which a conflict has several.
type entries map[string][]string

// readEntries reads the whole index or, if paths are given, at least their part of it.
func (r *Repo) readEntries(ctx context.Context, paths ...string) (entries, error) {
	const mostNamed = 100 // git matches each entry against each name
	if len(paths) > mostNamed {
		paths = nil
	}
	out, err := r.read(ctx, withPaths(Literal(paths...), "ls-files", "--stage", "-z")...)
	all := entries{}
	for _, record := range split(out, "\x00") {
		entry, path, _ := strings.Cut(record, "\t")
		all[path] = append(all[path], entry)
	}
	return all, err
}

func (e entries) conflicted(path string) bool {
	return len(e[path]) > 0 && !strings.HasSuffix(e[path][0], " 0")
}

// differing returns the sorted paths at which two indexes differ.
func (e entries) differing(other entries) []string {
	var paths []string
	for _, side := range []entries{e, other} {
		for path := range side {
			if !slices.Equal(e[path], other[path]) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// writeEntries makes the index have, at each of paths, what from has there.
func (r *Repo) writeEntries(ctx context.Context, from entries, paths []string) error {
	var gone, records []string
	for _, path := range paths {
		if len(from[path]) == 0 {
			gone = append(gone, path)
		}
		for _, entry := range from[path] {
			records = append(records, entry+"\t"+path)
		}
	}
	if err := r.updateIndex(ctx, gone, "--force-remove"); err != nil || len(records) == 0 {
		return err
	}
	args := []string{"update-index", "-z", "--index-info"}
	_, err := r.run(ctx, command{args: args, writes: true, stdin: joinNUL(records)})
	return err
}

// Unmerged lists the paths that have conflicts. Unlike Status, it runs no filter.
func (r *Repo) Unmerged(ctx context.Context) ([]string, error) {
	out, err := r.read(ctx, "ls-files", "--unmerged", "-z")
	return pathsOfEntries(out), err
}

// pathsOfEntries returns each path once from a listing of index entries, in which a conflict has several.
func pathsOfEntries(listing string) []string {
	var paths []string
	for _, record := range split(listing, "\x00") {
		_, path, _ := strings.Cut(record, "\t")
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

// withIndex returns a Repo that uses the file at path as its index.
func (r *Repo) withIndex(path string) *Repo {
	other := *r
	other.index = path
	return &other
}
