package jsonfit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lds/lds/sdk/clip"
)

const (
	// minText is the length below which cutting a string saves too little.
	minText = 200
	// maxRecord is the most keys that an object has before it is taken for a
	// map, whose entries can be dropped like the items of a list.
	maxRecord = 64
)

// Fit shortens the longest strings and lists in data, which is valid JSON,
// until it has about limit bytes. It returns a note that says what it cut and
// ends with hint. An object carries the note itself, under "truncated" and
// "truncation", and then the note returned is empty.
func Fit(data []byte, limit int, hint string) (fitted []byte, note string) {
	if len(data) <= limit {
		return data, ""
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root := parse(decoder)
	room := max(limit-len(hint)-200, limit/2)
	for more := true; more && root.size > room; {
		more = root.shrink(root.size - room)
	}
	cuts := root.cuts("", nil)
	if len(cuts) == 0 {
		return data, ""
	}
	note = fmt.Sprintf("Cut to fit %d bytes: %s. %s", limit, strings.Join(cuts[:min(len(cuts), 3)], "; "), hint)
	if root.open != '{' {
		return root.appendTo(nil), note
	}
	root.children = slices.DeleteFunc(root.children, func(n *node) bool { return n.name == "truncated" })
	root.children = append(root.children, leaf(true).named("truncated"), leaf(note).named("truncation"))
	return root.appendTo(nil), ""
}

// A node is a JSON value that keeps the order of its keys.
type node struct {
	name     string // the key in the enclosing object
	prefix   []byte // that key, encoded, and a colon
	open     byte   // '{', '[', or 0 for a scalar
	encoded  []byte // a scalar
	text     string // a string, uncut
	kept     int    // how many bytes of text remain
	children []*node
	dropped  int  // children removed from the end
	spent    bool // nothing more can be cut here
	size     int
}

func leaf(v any) *node {
	encoded, _ := Marshal(v)
	text, _ := v.(string)
	return &node{encoded: encoded, text: text, kept: len(text), size: len(encoded)}
}

func (n *node) named(name string) *node {
	key, _ := Marshal(name)
	n.name, n.prefix = name, append(key, ':')
	n.measure()
	return n
}

func parse(decoder *json.Decoder) *node {
	token, _ := decoder.Token()
	delim, ok := token.(json.Delim)
	if !ok {
		return leaf(token)
	}
	n := &node{open: delim.String()[0]}
	for decoder.More() {
		if n.open == '[' {
			n.children = append(n.children, parse(decoder))
			continue
		}
		key, _ := decoder.Token()
		n.children = append(n.children, parse(decoder).named(fmt.Sprint(key)))
	}
	_, _ = decoder.Token()
	n.measure()
	return n
}

func (n *node) measure() {
	n.size = len(n.prefix) + len(n.encoded)
	if n.open != 0 {
		n.size += 2
	}
	for _, child := range n.children {
		n.size += child.size + 1
	}
}

// shrink takes one step toward saving excess bytes, and reports whether there
// was one to take. A step at most halves a value, so that several large
// values share the loss.
func (n *node) shrink(excess int) bool {
	defer n.measure()
	target := max(n.size-excess, n.size/2)
	if n.open == 0 {
		if n.kept <= minText {
			return false
		}
		n.kept = max(int(int64(n.kept)*int64(target)/int64(n.size))-minText/2, minText)
		n.encoded, _ = Marshal(clip.String(n.text, n.kept))
		return true
	}
	droppable := len(n.children) > 1 && (n.open == '[' || len(n.children)+n.dropped > maxRecord)
	for {
		var largest *node
		for _, child := range n.children {
			if !child.spent && (largest == nil || child.size > largest.size) {
				largest = child
			}
		}
		if largest == nil || droppable && largest.size <= n.size/2 {
			break
		}
		if largest.shrink(excess) {
			return true
		}
		largest.spent = true
	}
	for size := n.size; droppable && size > target && len(n.children) > 1; n.dropped++ {
		last := len(n.children) - 1
		size -= n.children[last].size + 1
		n.children = n.children[:last]
	}
	return droppable && n.size > target
}

func (n *node) cuts(path string, found []string) []string {
	name := cmp.Or(strings.TrimPrefix(path, "."), "the result")
	if n.dropped > 0 {
		found = append(found, fmt.Sprintf("%s shows the first %d of %d", name, len(n.children), len(n.children)+n.dropped))
	}
	if n.kept < len(n.text) {
		found = append(found, name+" lacks its middle")
	}
	for i, child := range n.children {
		found = child.cuts(path+"."+cmp.Or(clip.Line(child.name, 40), fmt.Sprint(i)), found)
	}
	return found
}

func (n *node) appendTo(out []byte) []byte {
	out = append(out, n.prefix...)
	if n.open == 0 {
		return append(out, n.encoded...)
	}
	out = append(out, n.open)
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		out = child.appendTo(out)
	}
	if n.open == '[' {
		return append(out, ']')
	}
	return append(out, '}')
}
