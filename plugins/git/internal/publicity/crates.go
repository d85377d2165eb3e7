package publicity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/BurntSushi/toml"
)

const (
	// CratesIO is the address under which crates.io describes each crate.
	CratesIO = "https://crates.io/api/v1/crates/"
	// Manifest is the file that makes a project a crate.
	Manifest = "Cargo.toml"

	maxManifest   = 1 << 20
	lookupTimeout = 5 * time.Second
)

// A Crate is what Cargo.toml and the registry say.
type Crate struct {
	Section string  `json:"section"`
	Name    *string `json:"name"`
	// Publish is the value as written, of any TOML type.
	Publish any `json:"publish"`
	// Registered is nil if the registry was not asked, or did not answer.
	Registered *bool `json:"crates_io_registered"`
}

// Crates judges the project at dir by its Cargo.toml. It looks a crate that
// may be published up at registry, an address like [CratesIO].
func Crates(ctx context.Context, dir, registry string) Result {
	result := Result{Platform: "crates"}
	crate, err := readCrate(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		result.Publicity, result.Reason = Local, "there is no Cargo.toml"
	case err != nil:
		result.Publicity, result.Reason = Unknown, "Cargo.toml cannot be used: "+err.Error()
	default:
		result.Detail.Crate = crate
		result.Publicity, result.Reason = judgePublish(crate.Publish)
		if _, err := json.Marshal(crate.Publish); err != nil {
			crate.Publish = fmt.Sprint(crate.Publish) // TOML has nan, and JSON does not
		}
	}
	if result.Publicity == Public && crate.Name != nil {
		crate.Registered = registered(ctx, registry+url.PathEscape(*crate.Name))
		if crate.Registered != nil && !*crate.Registered {
			result.Publicity, result.Reason = Ambiguous, "the crate may be published, but crates.io does not have it"
		}
	}
	return result
}

func readCrate(dir string) (*Crate, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Stat(Manifest); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxManifest {
		return nil, errors.New("it is not a regular file of at most 1 MB")
	}
	type section struct {
		Name    *string
		Publish any
	}
	var manifest struct {
		Package   *section
		Workspace struct{ Package *section }
	}
	if _, err := toml.DecodeFS(root.FS(), Manifest, &manifest); err != nil {
		return nil, err
	}
	own, shared := manifest.Package, manifest.Workspace.Package
	switch {
	case shared != nil && (own == nil || shared.Publish != nil):
		return &Crate{
			Section: "workspace.package",
			Name:    cmp.Or(shared.Name, cmp.Or(own, shared).Name),
			Publish: shared.Publish,
		}, nil
	case own != nil:
		return &Crate{Section: "package", Name: own.Name, Publish: own.Publish}, nil
	}
	return nil, errors.New("it has neither [package] nor [workspace.package]")
}

func judgePublish(publish any) (Level, string) {
	switch publish := publish.(type) {
	case nil:
		return Public, "publish is not set, which allows crates.io"
	case bool:
		if publish {
			return Public, "publish is true"
		}
		return Private, "publish is false"
	case []any:
		switch {
		case len(publish) == 0:
			return Private, "publish lists no registry"
		case slices.Contains(publish, "crates-io"):
			return Public, "publish lists crates-io"
		}
		return Internal, "publish lists only other registries"
	}
	return Ambiguous, "publish is neither a boolean nor a list"
}

func registered(ctx context.Context, address string) *bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil
	}
	req.Header.Set("User-Agent", "lds (https://github.com/lds/lds)") // crates.io requires one
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil
	}
	_ = resp.Body.Close()
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound {
		return nil
	}
	return new(resp.StatusCode == http.StatusOK)
}
