package book

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lds/lds/sdk"
)

// Optional is text that is stored as null when it is empty.
type Optional string

// MarshalJSON implements json.Marshaler.
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return sdk.Marshal(string(o))
}

type head struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	MaxDepth int      `json:"max_depth"`
	Roots    []string `json:"root_nodes"`
}

// Parse reads a stored book. Broken links in it are repaired, so that any node
// out of the tree is an orphan that can be moved back.
func Parse(data []byte) (*Book, error) {
	var fields, nodes map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &fields); err != nil {
		return nil, err
	}
	if json.Unmarshal(fields["nodes"], &nodes) != nil || fields["root_nodes"] == nil {
		return nil, errors.New(`a book needs the object "nodes" and the list "root_nodes"`)
	}
	delete(fields, "nodes")
	b := &Book{nodes: make(map[string]*Node, len(nodes)), stored: marshal(fields)}
	var h head
	if err := json.Unmarshal(b.stored, &h); err != nil {
		return nil, err
	}
	b.ID, b.Title, b.MaxDepth, b.roots = h.ID, h.Title, h.MaxDepth, h.Roots
	for id, stored := range nodes {
		n := &Node{stored: stored, clean: true}
		if err := json.Unmarshal(stored, n); err != nil {
			return nil, fmt.Errorf("node %q: %w", id, err)
		}
		if n.ID != id || id == "" {
			return nil, fmt.Errorf("node %q has the id %q", id, n.ID)
		}
		n.Status = cmp.Or(n.Status, Active)
		b.nodes[id] = n
	}
	b.repairLinks()
	return b, nil
}

// Encode returns the stored form. It counts as a change to b, which remembers
// the work: only the nodes edited since are encoded the next time.
func (b *Book) Encode() []byte {
	size := len(b.stored) + 64*len(b.roots)
	ids := slices.Sorted(maps.Keys(b.nodes))
	for _, id := range ids {
		n := b.nodes[id]
		if !n.clean {
			n = b.revise(id)
			n.stored, n.clean = indent(n.JSON(), "    "), true
		}
		size += len(id) + len(n.stored) + 16
	}
	top := indent(overlay(b.stored, head{b.ID, b.Title, b.MaxDepth, b.roots}), "")
	out := append(make([]byte, 0, size), bytes.TrimSuffix(top, []byte("\n}"))...)
	out = append(out, ",\n  \"nodes\": {"...)
	for i, id := range ids {
		if i > 0 {
			out = append(out, ',')
		}
		key, _ := json.Marshal(id)
		out = append(append(append(append(out, "\n    "...), key...), ": "...), b.nodes[id].stored...)
	}
	if len(ids) > 0 {
		out = append(out, "\n  "...)
	}
	return append(out, "}\n}"...)
}

// JSON returns the node's stored form without spacing, or nothing for nil.
func (n *Node) JSON() []byte {
	if n == nil {
		return nil
	}
	return overlay(n.stored, n, "properties")
}

// overlay encodes the struct known, with the other fields of the JSON object
// stored. optional names the known fields that the encoding may leave out.
func overlay(stored []byte, known any, optional ...string) []byte {
	out := marshal(known)
	var others, fields map[string]json.RawMessage
	if json.Unmarshal(stored, &others) != nil || json.Unmarshal(out, &fields) != nil {
		return out
	}
	maps.DeleteFunc(others,
		func(key string, _ json.RawMessage) bool { return fields[key] != nil || slices.Contains(optional, key) })
	if len(others) == 0 {
		return out
	}
	return slices.Concat(out[:len(out)-1], []byte(","), marshal(others)[1:])
}

// marshal is for values that always encode.
func marshal(v any) []byte {
	data, _ := sdk.Marshal(v)
	return data
}

func indent(valid []byte, prefix string) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, valid, prefix, "  ")
	return out.Bytes()
}
