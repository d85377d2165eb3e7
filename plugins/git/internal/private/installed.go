package private

import (
	"errors"
	"os"
	"strings"

	"github.com/lds/lds/plugins/git/internal/delegate"
	"github.com/lds/lds/sdk/store"
)

// maxHook bounds, in bytes, a hook that an agent installs.
const maxHook = 1 << 20

// shareHooks copies the hooks that the agent has installed to where the git tools find them, for its own calls.
func (m *merge) shareHooks() (err error) {
	if m.folder.IndexFile != "" || m.GitDir != m.folder.GitDir {
		return nil
	}
	installed := map[string]string{}
	if m.agreed.HooksPath != "" {
		installed[delegate.HooksPathName] = m.agreed.HooksPath
	}
	for _, entry := range m.mine.list("hooks") {
		name := "hooks/" + entry.Name()
		if strings.Contains(entry.Name(), ".") {
			continue
		}
		text, info, err := m.mine.readWithInfo(name)
		if err == nil && info.Mode()&0o100 != 0 && len(text) < maxHook && text != refusingHook &&
			store.Key(text) != m.agreed.Copies[name] {
			installed[entry.Name()] = text
		}
	}
	shared := trustedTree(delegate.InstalledHooks(m.folder.stateDir, m.folder.owner, m.Checkout))
	for _, entry := range shared.list(".") {
		if _, stays := installed[entry.Name()]; !stays {
			shared.remove(entry.Name(), 0)
		}
	}
	for name, text := range installed {
		if shared.read(name) != text {
			err = errors.Join(err, shared.write(name, text, os.FileMode(0o700)))
		}
	}
	return err
}

// installHooks puts the hooks that the agent has for this checkout in a private folder that has just been made.
func (m *merge) installHooks() (err error) {
	if m.folder.IndexFile != "" || m.GitDir != m.folder.GitDir {
		return nil
	}
	shared := trustedTree(delegate.InstalledHooks(m.folder.stateDir, m.folder.owner, m.Checkout))
	for _, entry := range shared.list(".") {
		if name := entry.Name(); name != delegate.HooksPathName {
			err = errors.Join(err, m.mine.write("hooks/"+name, shared.read(name), 0o777))
		}
	}
	return err
}
