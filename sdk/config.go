package sdk

import (
	"bytes"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/lds/lds/sdk/protocol/pluginv1"
	"github.com/lds/lds/sdk/schema"
)

// A Table is one top-level key of the user's config.toml, decoded as T: a
// struct for [name], or a slice of structs for [[name]]. T is tagged like the
// arguments of a tool.
//
// List it in Plugin.Config. The host then reports a bad value with its file
// and line, and refuses an unknown key.
type Table[T any] struct {
	name   string
	schema func() (*schema.Schema, error)
	// last spares each call the check of a config that has not changed.
	last atomic.Pointer[checkedTable]
	// Validate, if set, finds faults that tags cannot express.
	Validate func(T) error
}

// A checkedTable is a config, and a table's JSON in it with the defaults filled in.
type checkedTable struct{ config, clean []byte }

// A ConfigTable is a *[Table] of any type.
type ConfigTable interface {
	tableName() string
	problems(Settings) []*pluginv1.ConfigProblem
}

// NewTable declares the table with the given name.
func NewTable[T any](name string) *Table[T] {
	return &Table[T]{name: name, schema: sync.OnceValues(schema.For[T])}
}

// Get returns the table's value, with its defaults filled in. The host serves
// no plugin whose tables have faults, so there is no error to handle.
func (t *Table[T]) Get(s Settings) T {
	var value T
	if last := t.last.Load(); last != nil && bytes.Equal(last.config, s.config) {
		_ = json.Unmarshal(last.clean, &value) // anew, since the caller may change it
		return value
	}
	value, _ = t.decode(s)
	return value
}

func (t *Table[T]) tableName() string { return t.name }

func (t *Table[T]) problems(s Settings) []*pluginv1.ConfigProblem {
	value, problems := t.decode(s)
	if t.Validate != nil {
		if err := t.Validate(value); err != nil {
			problems = append(problems, t.problem(err))
		}
	}
	return problems
}

func (t *Table[T]) decode(s Settings) (value T, problems []*pluginv1.ConfigProblem) {
	described, err := t.schema()
	if err != nil {
		return value, append(problems, t.problem(err))
	}
	var tables map[string]json.RawMessage
	_ = json.Unmarshal(s.config, &tables) // no config at all is an empty one
	if tables[t.name] == nil && described.Type != schema.Object {
		return value, nil
	}
	clean, violations := described.CheckWritten(tables[t.name])
	t.last.Store(&checkedTable{s.config, clean})
	for _, v := range violations {
		v.Path = append([]string{t.name}, v.Path...)
		problems = append(problems, &pluginv1.ConfigProblem{Key: v.Path, Message: v.String(), UnknownKey: v.Unknown})
	}
	if err := json.Unmarshal(clean, &value); err != nil {
		problems = append(problems, t.problem(err))
	}
	return value, problems
}

func (t *Table[T]) problem(err error) *pluginv1.ConfigProblem {
	return &pluginv1.ConfigProblem{Key: []string{t.name}, Message: validText(t.name + ": " + err.Error())}
}
