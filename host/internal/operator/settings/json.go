package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const byteOrderMark = "\ufeff"

// A jsonDocument is JSON that may have comments and trailing commas.
type jsonDocument struct {
	root hujson.Value
	// prefix is the byte order mark, if the file has one.
	prefix, newline string
	// added counts the members or items that each object or list has gained since it was parsed.
	added map[hujson.ValueTrimmed]int
}

func parseJSON(text string) (document, error) {
	body := strings.TrimPrefix(text, byteOrderMark)
	d := &jsonDocument{prefix: text[:len(text)-len(body)], newline: newlineOf(text)}
	d.added = map[hujson.ValueTrimmed]int{}
	var err error
	// A file that is empty, or all comments, is an empty object.
	if d.root, err = hujson.Parse([]byte(body + "{}" + d.newline)); err != nil {
		d.root, err = hujson.Parse([]byte(body))
	}
	return d, err
}

func (d *jsonDocument) String() string { return d.prefix + string(d.root.Pack()) }

func (d *jsonDocument) literalOf(value json.RawMessage) string { return string(value) }

// find returns the value at key. Of two members with one name, the last counts, as it does for the clients.
func (d *jsonDocument) find(key []string) *hujson.Value {
	found := &d.root
	for _, name := range key {
		object, ok := found.Value.(*hujson.Object)
		if !ok || memberIndex(object, name) < 0 {
			return nil
		}
		found = &object.Members[memberIndex(object, name)].Value
	}
	return found
}

func memberIndex(object *hujson.Object, name string) int {
	for i, member := range slices.Backward(object.Members) {
		if member.Name.Value.(hujson.Literal).String() == name {
			return i
		}
	}
	return -1
}

func (d *jsonDocument) value(key []string) (value any, ok bool) {
	found := d.find(key)
	if found == nil {
		return nil, false
	}
	standard := found.Clone()
	standard.Standardize()
	return value, json.Unmarshal(standard.Pack(), &value) == nil
}

func (d *jsonDocument) Literal(key []string) (string, bool) {
	found := d.find(key)
	if found == nil {
		return "", false
	}
	return string(hujson.Value{Value: found.Value}.Pack()), true
}

// nextPlace returns the index for a new member or item. New ones go in their order before those that the file had,
// which leaves the comments of those beside them.
func (d *jsonDocument) nextPlace(parent hujson.ValueTrimmed) int {
	d.added[parent]++
	return d.added[parent] - 1
}

func (d *jsonDocument) Set(key []string, literal string) error {
	parsed, err := hujson.Parse([]byte(literal))
	if err != nil {
		return err
	}
	// margin is the line ending and the indent of the line on which parent begins.
	parent, margin := &d.root, d.newline
	for n, name := range key {
		object, ok := parent.Value.(*hujson.Object)
		if !ok {
			return fmt.Errorf("what should hold %s is not an object", strings.Join(key[:n+1], "."))
		}
		inner := margin + "  "
		if len(object.Members) > 0 {
			inner = marginOf(object.Members[0].Name, d.newline, inner)
		} else if len(object.AfterExtra) == 0 {
			object.AfterExtra = []byte(margin)
		}
		if memberIndex(object, name) < 0 {
			object.Members = slices.Insert(object.Members, d.nextPlace(object), hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: []byte(inner), Value: hujson.String(name)},
				Value: hujson.Value{BeforeExtra: []byte(" "), Value: &hujson.Object{}},
			})
		}
		parent, margin = &object.Members[memberIndex(object, name)].Value, inner
	}
	parent.Value = parsed.Value
	return nil
}

// marginOf returns the line ending and indent before v, or fallback if v does not begin its line.
func marginOf(v hujson.Value, newline, fallback string) string {
	i := bytes.LastIndexByte(v.BeforeExtra, '\n')
	if i < 0 || !isSpace(v.BeforeExtra[i:]) {
		return fallback
	}
	return newline + string(v.BeforeExtra[i+1:])
}

func isSpace(extra []byte) bool { return len(bytes.TrimSpace(extra)) == 0 }

func (d *jsonDocument) Delete(key []string) error {
	object := d.find(key[:len(key)-1]).Value.(*hujson.Object)
	i := memberIndex(object, key[len(key)-1])
	comments := commentsBefore(object.Members[i].Name)
	object.Members = slices.Delete(object.Members, i, i+1)
	if i < len(object.Members) {
		next := &object.Members[i].Name
		next.BeforeExtra = slices.Concat(comments, next.BeforeExtra)
	} else {
		object.AfterExtra = slices.Concat(comments, object.AfterExtra)
	}
	if len(object.Members) == 0 && isSpace(object.AfterExtra) {
		object.AfterExtra = nil
	}
	return nil
}

// commentsBefore returns the comments that stand before v, which stay when v goes.
func commentsBefore(v hujson.Value) []byte {
	if isSpace(v.BeforeExtra) {
		return nil
	}
	return bytes.TrimRight(v.BeforeExtra, " \t")
}

func (d *jsonDocument) Append(key []string, literal string) error {
	if d.find(key) == nil {
		if err := d.Set(key, "[]"); err != nil {
			return err
		}
	}
	list, ok := d.find(key).Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%s is not a list", strings.Join(key, "."))
	}
	item, err := hujson.Parse([]byte(literal))
	if err != nil {
		return err
	}
	if len(list.Elements) > 0 {
		item.BeforeExtra = []byte(marginOf(list.Elements[0], d.newline, ""))
	}
	list.Elements = slices.Insert(list.Elements, d.nextPlace(list), item)
	return nil
}

func (d *jsonDocument) Remove(key []string, i int) error {
	list := d.find(key).Value.(*hujson.Array)
	comments := commentsBefore(list.Elements[i])
	list.Elements = slices.Delete(list.Elements, i, i+1)
	if i < len(list.Elements) {
		list.Elements[i].BeforeExtra = slices.Concat(comments, list.Elements[i].BeforeExtra)
	} else {
		list.AfterExtra = slices.Concat(comments, list.AfterExtra)
	}
	return nil
}
