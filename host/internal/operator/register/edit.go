package register

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/lds/lds/sdk"
)

const bom = "\uFEFF"

func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// inJSON edits JSON that may have comments, where servers are listed under key.
func inJSON(key string, typed bool) func([]byte, Entry) ([]byte, error) {
	return func(text []byte, e Entry) ([]byte, error) {
		body, newline := bytes.TrimPrefix(text, []byte(bom)), newlineOf(text)
		root, err := hujson.Parse(body)
		if blank, blankErr := hujson.Parse(slices.Concat(body, []byte("{}"+newline))); blankErr == nil {
			root, err = blank, nil // it was empty, or all comments
		}
		if err != nil {
			return nil, err
		}
		set := func(value any, path ...string) {
			if encoded, _ := sdk.Marshal(value); err == nil {
				err = put(&root, append([]string{key, e.Name}, path...), encoded, newline)
			}
		}
		// A new key goes first in its object, so these are in reverse.
		set(e.Path, "env", "PATH")
		set(e.Args, "args")
		set(e.Command, "command")
		if typed {
			set("stdio", "type")
		}
		return slices.Concat(text[:len(text)-len(body)], root.Pack()), err
	}
}

// put sets the value at path below parent, whose own line begins with margin.
// A new member goes before the others, which leaves their comments beside them.
func put(parent *hujson.Value, path []string, value []byte, margin string) error {
	if len(path) == 0 {
		parsed, err := hujson.Parse(value)
		parent.Value = parsed.Value
		return err
	}
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("what should hold %q is not an object", path[0])
	}
	inner := margin + "  "
	if len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 && strings.TrimSpace(before[i:]) == "" {
			inner = strings.TrimRight(margin, " \t") + before[i+1:]
		}
	} else if len(object.AfterExtra) == 0 {
		object.AfterExtra = []byte(margin)
	}
	i := slices.IndexFunc(
		object.Members,
		func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == path[0] },
	)
	if i < 0 {
		i, object.Members = 0, slices.Insert(object.Members, 0, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: []byte(inner), Value: hujson.String(path[0])},
			Value: hujson.Value{BeforeExtra: []byte(" "), Value: &hujson.Object{}},
		})
	}
	return put(&object.Members[i].Value, path[1:], value, inner)
}

// inTOML appends a table to Codex's config.
func inTOML(text []byte, e Entry) ([]byte, error) {
	var before, after struct{}
	known, err := toml.Decode(string(text), &before)
	if err != nil {
		return nil, err
	}
	if known.IsDefined("mcp_servers", e.Name) {
		return nil, fmt.Errorf("it has [mcp_servers.%s] already; remove that first, or choose another --name", e.Name)
	}
	command, _ := toml.Marshal(struct {
		Command string   `toml:"command"`
		Args    []string `toml:"args"`
	}{e.Command, e.Args})
	env, _ := toml.Marshal(map[string]string{"PATH": e.Path})
	table := fmt.Sprintf("[mcp_servers.%s]\n%senv.%s", e.Name, command, env)
	if len(text) > 0 {
		table = "\n" + table
	}
	text = append(text, strings.ReplaceAll(table, "\n", newlineOf(text))...)
	_, err = toml.Decode(string(text), &after)
	return text, err
}
