package reports

// Work is what `lds diff` prints.
type Work struct {
	Agent     string `json:"agent"`
	Worktrees []Diff `json:"worktrees"`
}

// A Diff is what one checkout has that the target branch lacks.
type Diff struct {
	Place
	// Base is the commit that the files are compared with, and Head the checkout's own.
	Base    string `json:"base"`
	Head    string `json:"head"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Files   []File `json:"files"`
}

// A File is how one file differs between two states.
type File struct {
	Path string `json:"path"`
	// Kind is new, modified, deleted, renamed or typechange. OldPath is where a renamed file was.
	Kind    string `json:"kind"`
	OldPath string `json:"old_path,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Binary  bool   `json:"binary,omitempty"`
	// Patch is a unified diff, with git's header. Truncated says that its end, or all of it, is left out.
	Patch     string `json:"patch"`
	Truncated bool   `json:"truncated,omitempty"`
}
