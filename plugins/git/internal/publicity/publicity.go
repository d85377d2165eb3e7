// Package publicity tells whether a project is public, on GitHub and on crates.io.
//
// It asks gh about the remote origin, and crates.io about a crate.
package publicity

// A Level is how public a project is on one platform.
type Level string

// The levels.
const (
	Public   Level = "PUBLIC"
	Private  Level = "PRIVATE"
	Internal Level = "INTERNAL"
	Forked   Level = "FORKED"
	// Local means that the project is not on the platform at all.
	Local Level = "LOCAL"
	// Ambiguous means that the evidence points nowhere, or both ways.
	Ambiguous Level = "AMBIGUOUS"
	// Unknown means that the evidence could not be read.
	Unknown Level = "UNKNOWN"
	NotGit  Level = "NOT_GIT"
)

// A Result is the finding for one platform.
type Result struct {
	Platform  string `json:"platform"`
	Publicity Level  `json:"publicity"`
	Reason    string `json:"reason"`
	Detail    Detail `json:"detail"`
	// UnderlyingVisibility is that of a fork itself.
	UnderlyingVisibility Level `json:"underlying_visibility,omitempty"`
}

// Detail is the evidence, as far as it was gathered.
type Detail struct {
	Remotes     *int     `json:"remotes,omitempty"`
	RemoteNames []string `json:"remote_names,omitempty"`
	OriginURL   string   `json:"origin_url,omitempty"`
	*Repository
	*Crate
}
