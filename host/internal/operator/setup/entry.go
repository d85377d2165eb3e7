package setup

import (
	"slices"

	"github.com/lds/lds/host/internal/operator/settings"
)

// addedEntry returns the change that began a server's entry, if the changes added one and did not only alter it.
func addedEntry(changes []settings.Change) (settings.Change, bool) {
	i := slices.IndexFunc(changes, func(c settings.Change) bool { return isCommand(c) && c.Previous == nil })
	if i < 0 {
		return settings.Change{}, false
	}
	// An earlier value of the entry may be the one for which the objects around it were made.
	added := changes[i]
	for _, c := range changes {
		if isInEntry(c, added) {
			added.Existed = min(added.Existed, c.Existed)
		}
	}
	return added, true
}

func isCommand(c settings.Change) bool { return len(c.Key) > 1 && c.Key[len(c.Key)-1] == "command" }

func isInEntry(c, command settings.Change) bool {
	entry := command.Key[:len(command.Key)-1]
	return len(c.Key) > len(entry) && slices.Equal(c.Key[:len(entry)], entry)
}

// removeEntry removes what is left of an entry that the changes added. Values that a person or the client has put in
// it since would, by themselves, be a server that cannot start. It returns the kept changes that lie elsewhere.
func removeEntry(path, text string, changes, kept []settings.Change) (string, []settings.Change, error) {
	added, ok := addedEntry(changes)
	if !ok {
		return text, kept, nil
	}
	text, err := settings.Delete(path, text, added.Key[:len(added.Key)-1], added.Existed)
	return text, slices.DeleteFunc(kept, func(c settings.Change) bool { return isInEntry(c, added) }), err
}

// keepsEntry reports whether the new edits are for the entry that the earlier changes added.
func keepsEntry(earlier []settings.Change, edits []settings.Edit) bool {
	added, ok := addedEntry(earlier)
	return ok && slices.ContainsFunc(edits, func(e settings.Edit) bool { return slices.Equal(e.Key, added.Key) })
}

// inheritEntry returns the changes of a second setup, with the record that the first one added the entry.
func inheritEntry(earlier, changes []settings.Change) []settings.Change {
	added, _ := addedEntry(earlier)
	i := slices.IndexFunc(changes, func(c settings.Change) bool { return slices.Equal(c.Key, added.Key) })
	if i < 0 {
		return append(changes, added)
	}
	changes[i].Previous, changes[i].Existed = nil, min(changes[i].Existed, added.Existed)
	return changes
}
