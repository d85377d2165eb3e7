package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/plugins/journal/internal/schemas"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/files"
)

const schemaDir = ".journal/schemas"

// A registry is the schemas of a project.
type registry struct {
	byKey map[string]*schemas.Schema
	// skipped says which could not be read, and why.
	skipped []string
}

func (r *registry) keys() []string { return slices.Sorted(maps.Keys(r.byKey)) }

func (r *registry) skip(source string, err error) {
	r.skipped = append(r.skipped, fmt.Sprintf("Skipped %s: %v.", source, err))
}

func (r *registry) add(source string, text []byte) {
	if schema, err := schemas.Parse(text); err != nil {
		r.skip(source, err)
	} else {
		r.byKey[schema.Key()] = schema
	}
}

// registry returns the built-in schemas, under those of the project's files, under the loaded ones.
func (p project) registry(tx *database.Tx) (*registry, error) {
	r := &registry{byKey: schemas.BuiltIn()}
	names, err := p.schemaFiles()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.skip(schemaDir, err)
	}
	for _, name := range names {
		name = path.Join(schemaDir, name)
		if text, err := files.ReadFile(p.ctx, p.session, name, schemas.MaxSize); err != nil {
			r.skip(name, err)
		} else {
			r.add(name, text)
		}
	}
	loaded, err := tx.Settings(database.Schemas)
	for key, text := range loaded {
		r.add(key, []byte(text))
	}
	return r, err
}

func (p project) schemaFiles() ([]string, error) {
	place, err := p.scope().Resolve(schemaDir, files.Read)
	if err != nil {
		return nil, err
	}
	dir, _, err := place.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
	}), err
}

func (p project) schema(tx *database.Tx, key string) (*schemas.Schema, error) {
	r, err := p.registry(tx)
	if err != nil || r.byKey[key] != nil {
		return r.byKey[key], err
	}
	hints := append([]string{"use one of " + strings.Join(r.keys(), ", ") + ", or journal_schema_load."}, r.skipped...)
	return nil, sdk.Errorf(sdk.CodeNotFound, "schema not found: %s; %s", clip.Line(key, 200), strings.Join(hints, " "))
}

func listSchemas(p project, _ inProject) (sdk.Noted, error) {
	r, err := view(p, p.registry)
	if err != nil {
		return sdk.Noted{}, err
	}
	return sdk.Noted{Value: r.keys(), Note: strings.Join(r.skipped, "\n")}, nil
}

type showArgs struct {
	inProject
	Key string `json:"key" desc:"A key from journal_schema_list"`
}

type shownSchema struct {
	schemas.Schema
	schemas.Layout
}

func showSchema(p project, in showArgs) (shownSchema, error) {
	return view(p, func(tx *database.Tx) (shownSchema, error) {
		schema, err := p.schema(tx, in.Key)
		if err != nil {
			return shownSchema{}, err
		}
		return shownSchema{*schema, schema.Render.Layout}, nil
	})
}

type loadArgs struct {
	inProject
	YAML string `json:"yaml" desc:"The text: schema_id, version, states, transitions, sections"`
}

func loadSchema(p project, in loadArgs) (string, error) {
	schema, err := schemas.Parse([]byte(in.YAML))
	if err != nil {
		return "", err
	}
	if _, err := schema.Initial(); err != nil {
		return "", err
	}
	return update(p, func(tx *database.Tx) (string, error) {
		return schema.Key(), tx.Set(database.Schemas, schema.Key(), in.YAML)
	})
}
