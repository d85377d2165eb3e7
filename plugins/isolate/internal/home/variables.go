package home

import (
	"path/filepath"
	"strings"
)

// installs is the folder of the home into which programs are installed. The usual ones, such as .local/bin, show the
// user's own programs, and are read-only.
const installs = ".lds"

// Variables returns the variables that make programs use the home, for a run that may write the checkout top.
func (h *Home) Variables(top string) []string {
	prefix, bin := h.Path(installs), h.Path(installs+"/bin")
	variables := []string{
		"HOME=" + h.Path("."),
		"npm_config_prefix=" + prefix, "PNPM_HOME=" + bin, "BUN_INSTALL_BIN=" + bin, "CARGO_INSTALL_ROOT=" + prefix,
		"PYTHONUSERBASE=" + prefix, "PIPX_HOME=" + prefix + "/pipx", "PIPX_BIN_DIR=" + bin,
		"UV_TOOL_DIR=" + prefix + "/uv", "UV_TOOL_BIN_DIR=" + bin,
		// No file can be linked from the cache into the project, which is another mount.
		"UV_LINK_MODE=copy", "pnpm_config_store_dir=" + h.Path(pnpmStore),
		"npm_config_update_notifier=false",
		// mise asks for trust because a project's settings can run code. Here that code is confined.
		"MISE_TRUSTED_CONFIG_PATHS=" + top,
	}
	if exists(h.user.Path("go/bin")) {
		variables = append(variables, "GOBIN="+bin)
	}
	if modules, ok := h.GoModules(); ok {
		variables = append(variables, "GOMODCACHE="+modules.Path)
	}
	if h.hasCache(gradleModules) {
		variables = append(variables, "GRADLE_RO_DEP_CACHE="+filepath.Dir(h.Warm(gradleModules)))
	}
	return variables
}

// SearchPath returns path, a value of PATH, with the folders added into which confined code installs programs.
// They come after the folders that lie in the checkout top, such as a virtual environment's, and before the user's.
func (h *Home) SearchPath(path, top string) string {
	dirs := filepath.SplitList(path)
	own := 0
	for own < len(dirs) && top != "" && strings.HasPrefix(dirs[own], top+"/") {
		own++
	}
	all := append(append(dirs[:own:own], h.Path(installs+"/bin")), dirs[own:]...)
	return strings.Join(append(all, h.Path("go/bin"), h.Path(".local/bin")), ":")
}
