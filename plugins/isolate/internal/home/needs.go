package home

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/lds/lds/internal/stamp"
)

// packageFolders returns the folders of the checkout top that may have lock files: itself, and those up to two deep
// that had one when the project first ran something.
func (h *Home) packageFolders(top string) []string {
	const key, maxFolders = "folders with lock files", 50
	if h.record.Stamps[key] == "" {
		found := []string{"."}
		for _, dir := range subfolders(top, ".", 2) {
			has := func(name string) bool { return exists(filepath.Join(top, dir, name)) }
			locks := []string{"go.sum", "package-lock.json", "Cargo.lock", "yarn.lock", "pnpm-lock.yaml", "uv.lock", "pom.xml"}
			if len(found) < maxFolders && slices.ContainsFunc(locks, has) {
				found = append(found, dir)
			}
		}
		h.record.Stamps[key] = strings.Join(found, "\n")
	}
	return strings.FieldsFunc(h.record.Stamps[key], isNewline)
}

func subfolders(top, dir string, depth int) (found []string) {
	entries, _ := os.ReadDir(filepath.Join(top, dir))
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor" {
			found = append(found, filepath.Join(dir, name))
			if depth > 1 {
				found = append(found, subfolders(top, filepath.Join(dir, name), depth-1)...)
			}
		}
	}
	return found
}

// identityOf differs once the folder has been removed and made again.
func identityOf(dir string) string { return fmt.Sprint(stamp.Of(dir).Inode) }

// globIn returns the entries of dir that match a pattern, from dir.
func globIn(dir, pattern string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, dir+"/"))
	}
	return names
}

// goEntries returns the modules that a go.sum names, and the toolchains that Go has downloaded.
func goEntries(sums, users string) (names []string) {
	for line := range strings.Lines(sums) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyGoMod := strings.CutSuffix(fields[1], "/go.mod")
		module, version := escapeCapitals(fields[0]), escapeCapitals(version)
		download := "cache/download/" + module + "/@v/" + version
		if onlyGoMod {
			names = append(names, download+".mod", download+".info")
		} else {
			names = append(names, download+".zip", download+".ziphash", module+"@"+version)
		}
	}
	if toolchains := globIn(users, "golang.org/toolchain@*"); len(toolchains) > 0 {
		downloads := globIn(users, "cache/download/golang.org/toolchain/@v/*.zip*")
		names = slices.Concat(names, downloads, toolchains, []string{"cache/download/sumdb"})
	}
	return names
}

// escapeCapitals writes a capital letter as Go's module cache does.
func escapeCapitals(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsUpper(r) {
			escaped.WriteByte('!')
		}
		escaped.WriteRune(unicode.ToLower(r))
	}
	return escaped.String()
}

// npmEntries returns the packages that a lock file names. npm finds one in its cache by the hash alone.
func npmEntries(lock, _ string) (names []string) {
	for _, rest := range strings.Split(lock, `"sha512-`)[1:] {
		encoded, _, _ := strings.Cut(rest, `"`)
		if hash, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(hash) == 64 {
			digits := hex.EncodeToString(hash)
			names = append(names, "content-v2/sha512/"+digits[:2]+"/"+digits[2:4]+"/"+digits[4:])
		}
	}
	return names
}

// cargoEntries returns the crates that a Cargo.lock names, with their entries in each registry's index.
func cargoEntries(lock, users string) (names []string) {
	for _, index := range globIn(users, "index/*") {
		names = append(names, index+"/config.json")
		var name string
		for line := range strings.Lines(lock) {
			key, value, _ := strings.Cut(line, " = ")
			switch value = strings.Trim(value, "\"\r\n"); {
			case key == "name":
				name = value
			case key == "version" && name != "":
				crate := "cache/" + filepath.Base(index) + "/" + name + "-" + value + ".crate"
				names = append(names, crate, index+"/.cache/"+cargoIndexPath(strings.ToLower(name)))
			}
		}
	}
	return names
}

func cargoIndexPath(name string) string {
	switch len(name) {
	case 0, 1, 2:
		return fmt.Sprint(len(name), "/", name)
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// uvEntries returns the unpacked wheels, and then the entries that point to them. Checkouts and environments stay out.
func uvEntries(_, users string) []string {
	return slices.Concat(globIn(users, "archive-v*"), globIn(users, "wheels-v*"), globIn(users, "simple-v*"))
}
