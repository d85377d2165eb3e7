// Package settings changes the settings files of other programs, in a way that can be taken back.
// It keeps the rest of a file as it is, comments included.
package settings

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/lds/lds/sdk"
)

// An Edit is one thing that a file should hold.
type Edit struct {
	// Key leads from the top of a JSON or TOML file to the value. It is empty in any other file.
	Key []string `json:"key,omitempty"`
	// Value is in JSON, whatever the format of the file.
	Value json.RawMessage `json:"value"`
	// IsItem means that Value is one item of the list at Key, or one line of a plain file.
	IsItem bool `json:"is_item,omitempty"`
}

// Set returns the Edit that gives key a value.
func Set(value any, key ...string) Edit {
	encoded, _ := sdk.Marshal(value) // callers pass only strings, numbers and structs of them
	return Edit{Key: key, Value: encoded}
}

// Add returns the Edit that puts an item in the list at key.
func Add(item any, key ...string) Edit {
	edit := Set(item, key...)
	edit.IsItem = true
	return edit
}

// A Change is an Edit that was made, with what is needed to take it back.
type Change struct {
	Edit
	// Previous is the text of the value that was replaced, if there was one.
	Previous *string `json:"previous,omitempty"`
	// Existed is how many names at the start of Key were in the file already.
	Existed int `json:"existed"`
}

// A document is a file's text, which can be changed a value at a time. A literal is a value as the file writes it.
type document interface {
	fmt.Stringer
	// value returns what is at key, in the types that encoding/json decodes to.
	value(key []string) (any, bool)
	Literal(key []string) (string, bool)
	// literalOf turns JSON into a literal.
	literalOf(value json.RawMessage) string
	Set(key []string, literal string) error
	Delete(key []string) error
	Append(key []string, literal string) error
	Remove(key []string, i int) error
}

// parse picks the format by the file's name.
func parse(path, text string) (document, error) {
	switch filepath.Ext(path) {
	case ".json":
		return parseJSON(text)
	case ".toml":
		return parseTOML(text)
	}
	return &plainDocument{text}, nil
}

// Apply returns text with the edits made, and the changes that this took. An edit that holds already takes none.
func Apply(path, text string, edits []Edit) (string, []Change, error) {
	doc, err := parse(path, text)
	if err != nil {
		return "", nil, err
	}
	var changes []Change
	for _, edit := range edits {
		if holds(doc, edit) {
			continue
		}
		change := Change{Edit: edit, Existed: existingNames(doc, edit.Key)}
		if edit.IsItem {
			err = doc.Append(edit.Key, doc.literalOf(edit.Value))
		} else {
			if previous, ok := doc.Literal(edit.Key); ok {
				change.Previous = &previous
			}
			err = doc.Set(edit.Key, doc.literalOf(edit.Value))
		}
		if err != nil {
			return "", nil, err
		}
		if !holds(doc, edit) {
			return "", nil, fmt.Errorf("%s cannot be set; is it written twice?", strings.Join(edit.Key, "."))
		}
		changes = append(changes, change)
	}
	if changes == nil {
		return text, nil, nil
	}
	return doc.String(), changes, nil
}

// Undo returns text with the changes taken back. A value that somebody has changed since is theirs: it stays, and
// is among those returned.
func Undo(path, text string, changes []Change) (undone string, kept []Change, err error) {
	doc, err := parse(path, text)
	if err != nil {
		return "", nil, err
	}
	untouched := doc.String()
	for _, change := range slices.Backward(changes) {
		_, present := doc.value(change.Key)
		switch {
		case !holds(doc, change.Edit):
			if present && !change.IsItem {
				kept = append(kept, change)
			}
		case change.IsItem:
			err = doc.Remove(change.Key, indexOf(doc, change.Edit))
		case change.Previous != nil:
			err = doc.Set(change.Key, *change.Previous)
		default:
			err = doc.Delete(change.Key)
		}
		if err == nil {
			err = deleteEmpty(doc, change.Key, change.Existed)
		}
		if err != nil {
			return "", nil, err
		}
	}
	if doc.String() == untouched {
		return text, kept, nil
	}
	return doc.String(), kept, nil
}

// Delete returns text without the value at key. Of the objects around it, the first existed stay even if empty.
func Delete(path, text string, key []string, existed int) (string, error) {
	doc, err := parse(path, text)
	if err != nil {
		return "", err
	}
	if _, present := doc.value(key); !present {
		return text, nil
	}
	if err := deleteAll(doc, key); err != nil {
		return "", err
	}
	err = deleteEmpty(doc, key, existed)
	return doc.String(), err
}

// deleteAll deletes a value member by member, since TOML can spread a table over a file.
func deleteAll(doc document, key []string) error {
	value, _ := doc.value(key)
	members, _ := value.(map[string]any)
	for name := range members {
		if err := deleteAll(doc, append(slices.Clip(key), name)); err != nil {
			return err
		}
	}
	return doc.Delete(key)
}

// deleteEmpty deletes the objects and lists that were made for the value at key, if they are empty now.
func deleteEmpty(doc document, key []string, existed int) error {
	for n := len(key); n > existed; n-- {
		if value, ok := doc.value(key[:n]); ok && isEmpty(value) {
			if err := doc.Delete(key[:n]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Holds reports whether text has the edit already, and whether it has any value at the edit's key.
func Holds(path, text string, edit Edit) (held, present bool) {
	doc, err := parse(path, text)
	if err != nil {
		return false, false
	}
	_, present = doc.value(edit.Key)
	return holds(doc, edit), present
}

// Decode stores the value at key in v, as json.Unmarshal does. It leaves v alone if there is no such value.
func Decode(path, text string, key []string, v any) error {
	doc, err := parse(path, text)
	if err != nil {
		return err
	}
	value, _ := doc.value(key)
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, v)
}

// Same reports whether two texts of a file hold the same values.
func Same(path, a, b string) bool {
	var first, second any
	return Decode(path, a, nil, &first) == nil && Decode(path, b, nil, &second) == nil &&
		reflect.DeepEqual(first, second)
}

// IsBlank reports whether text holds neither a setting nor a comment.
func IsBlank(text string) bool {
	bare := strings.Join(strings.Fields(text), "")
	return bare == "" || bare == "{}"
}

func holds(doc document, edit Edit) bool {
	if edit.IsItem {
		return indexOf(doc, edit) >= 0
	}
	value, ok := doc.value(edit.Key)
	return ok && equals(value, edit.Value)
}

// indexOf returns the place of an edit's item in its list, or -1.
func indexOf(doc document, edit Edit) int {
	value, _ := doc.value(edit.Key)
	items, _ := value.([]any)
	if plain, ok := doc.(*plainDocument); ok {
		items = plain.lines()
	}
	return slices.IndexFunc(items, func(item any) bool { return equals(item, edit.Value) })
}

func equals(value any, encoded json.RawMessage) bool {
	var want any
	return json.Unmarshal(encoded, &want) == nil && reflect.DeepEqual(value, want)
}

func existingNames(doc document, key []string) int {
	for n := range key {
		if _, ok := doc.value(key[:n+1]); !ok {
			return n
		}
	}
	return len(key)
}

func isEmpty(value any) bool {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	return (isObject || isList) && len(object)+len(list) == 0
}

// lookUp follows key through decoded objects.
func lookUp(value any, key []string) (any, bool) {
	for _, name := range key {
		object, _ := value.(map[string]any)
		var ok bool
		if value, ok = object[name]; !ok {
			return nil, false
		}
	}
	return value, true
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
