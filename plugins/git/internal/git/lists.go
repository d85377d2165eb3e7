package git

import (
	"slices"
)

// Without returns the paths that are not among others, in their order.
func Without(paths, others []string) []string {
	drop := make(map[string]bool, len(others))
	for _, path := range others {
		drop[path] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return drop[path] })
}

// Among returns the paths that are among others, in their order.
func Among(paths, others []string) []string { return Without(paths, Without(paths, others)) }

// Union returns the paths of all lists, sorted, and each once.
func Union(lists ...[]string) []string {
	paths := slices.Concat(lists...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// AsBytes returns paths in a form that JSON keeps whole, even if they are not UTF-8.
func AsBytes(paths []string) [][]byte {
	all := make([][]byte, len(paths))
	for i, path := range paths {
		all[i] = []byte(path)
	}
	return all
}

// AsStrings undoes AsBytes, and joins the lists.
func AsStrings(lists ...[][]byte) []string {
	var all []string
	for _, item := range slices.Concat(lists...) {
		all = append(all, string(item))
	}
	return all
}
