package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

const maxFileSize = 1 << 20

// A File is config.toml, parsed. A missing file is an empty one.
type File struct {
	Path string
	// JSON is the whole file, as plugins get it.
	JSON []byte
	// IsTable has its top-level keys, and says of each whether it is a table or a list of them.
	IsTable map[string]bool

	text string
}

func readFile(path string) (*File, error) {
	f := &File{Path: path, JSON: []byte("{}"), IsTable: map[string]bool{}}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s must be a regular file of at most 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f.text = string(data)
	tables := map[string]any{}
	if _, err := toml.Decode(f.text, &tables); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for key, value := range tables {
		if _, err := json.Marshal(value); err != nil {
			return nil, errors.New(f.At([]string{key}, key+" holds inf or nan, which no setting takes"))
		}
		_, isTable := value.(map[string]any)
		_, isList := value.([]map[string]any)
		f.IsTable[key] = isTable || isList
	}
	f.JSON, err = json.Marshal(tables)
	return f, err
}

// At prefixes message with the file and the line of key, or of as much of key
// as the file has.
func (f *File) At(key []string, message string) string {
	if line := locate(f.text, key); line > 0 {
		return fmt.Sprintf("%s:%d: %s", f.Path, line, message)
	}
	return f.Path + ": " + message
}

func locate(text string, key []string) (line int) {
	var value toml.Primitive
	meta, err := toml.Decode(text, &value)
	if err != nil {
		return 0
	}
	for _, part := range key {
		var table map[string]toml.Primitive
		var list []toml.Primitive
		if i, err := strconv.Atoi(part); err == nil && meta.PrimitiveDecode(value, &list) == nil && i >= 0 && i < len(list) {
			// The parser remembers only the last [[table]] of a name: cut the later ones off.
			lines := strings.SplitAfter(text, "\n")
			if i < len(list)-1 && line > 0 && strings.HasPrefix(strings.TrimSpace(lines[line-1]), "[[") {
				return locate(strings.Join(lines[:line-1], ""), key)
			}
			value = list[i]
			continue
		}
		_ = meta.PrimitiveDecode(value, &table) // what is no table has no keys
		var ok bool
		if value, ok = table[part]; !ok {
			break
		}
		failure, ok := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, new(probe)))
		if ok && failure.Position.Line > 0 {
			line = failure.Position.Line
		}
	}
	return line
}

// A probe fails to decode, since the parser tells positions only in errors.
type probe struct{}

func (*probe) UnmarshalTOML(any) error { return errors.ErrUnsupported }
