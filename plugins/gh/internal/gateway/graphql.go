package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// maxTokens bounds the work of reading one query.
const maxTokens = 50_000

type graphQLRequest struct {
	Query         string         `json:"query"`
	Variables     map[string]any `json:"variables,omitempty"`
	OperationName string         `json:"operationName,omitempty"`
}

// graphQLIntent reads a request of the GraphQL API. It returns the body to send, which no parser could read otherwise.
func graphQLIntent(body []byte) (intent, []byte) {
	var request graphQLRequest
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&request); err != nil {
		return intent{fault: "the body is no GraphQL request: " + err.Error()}, nil
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: request.Query}, maxTokens)
	if err != nil {
		return intent{fault: "the query cannot be read: " + err.Error()}, nil
	}
	r := &queryReader{document: document}
	for _, operation := range document.Operations {
		r.readOperation(operation, request.Variables)
	}
	// A yes holds for every page.
	shown := maps.Clone(request.Variables)
	delete(shown, "endCursor")
	variables, _ := json.Marshal(shown)
	r.text = strings.TrimSpace(request.Query) + " " + string(variables)
	body, _ = json.Marshal(request)
	return r.intent, body
}

// A place is how a part of a query stands to the repositories that the query names.
type place int

const (
	topOfQuery place = iota
	topOfMutation
	inside
	// beside is in a person, a team or a repository that something inside refers to.
	beside
)

// A queryReader gathers the intent of a document.
type queryReader struct {
	intent
	document  *ast.QueryDocument
	variables map[string]any
	// spread has the fragments that were read in this operation, with their places.
	spread map[[2]any]bool
}

func (r *queryReader) readOperation(operation *ast.OperationDefinition, given map[string]any) {
	r.variables, r.spread = map[string]any{}, map[[2]any]bool{}
	for _, declared := range operation.VariableDefinitions {
		r.variables[declared.Variable], _ = declared.DefaultValue.Value(nil)
	}
	maps.Copy(r.variables, given)
	if operation.Operation == ast.Query {
		r.read(operation.SelectionSet, topOfQuery)
	} else {
		r.read(operation.SelectionSet, topOfMutation)
	}
}

func (r *queryReader) read(selections ast.SelectionSet, at place) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			r.readField(selection, at)
		case *ast.InlineFragment:
			r.read(selection.SelectionSet, at)
		case *ast.FragmentSpread:
			if key := [2]any{selection.Name, at}; !r.spread[key] {
				r.spread[key] = true
				for _, fragment := range r.document.Fragments {
					if fragment.Name == selection.Name {
						r.read(fragment.SelectionSet, at)
					}
				}
			}
		}
	}
}

func (r *queryReader) readField(field *ast.Field, at place) {
	switch name := field.Name; {
	case strings.HasPrefix(name, "__"): // it asks about the schema
	case at == topOfQuery:
		r.readTopField(field)
	case at == topOfMutation:
		r.effect = max(r.effect, posts)
		if !slices.Contains(postMutations, name) {
			r.effect = changes
		}
		for _, argument := range field.Arguments {
			r.noteIDs(argument.Name, r.argument(field, argument.Name))
		}
		r.read(field.SelectionSet, inside)
	case len(field.SelectionSet) == 0:
		r.unbounded = r.unbounded || name == "tempCloneToken" || at == beside && strings.HasPrefix(name, "body")
	case slices.Contains(references, name):
		r.read(field.SelectionSet, beside)
	case slices.Contains(listParts, name), at == inside && slices.Contains(contents, name):
		r.read(field.SelectionSet, at)
	default:
		r.unbounded = true
	}
}

func (r *queryReader) readTopField(field *ast.Field) {
	text := func(name string) string {
		value, _ := r.argument(field, name).(string)
		return value
	}
	at := inside
	switch field.Name {
	case "repository":
		r.repos = append(r.repos, text("owner")+"/"+text("name"))
	case "node", "nodes":
		before := len(r.nodes)
		r.noteIDs("id", cmp.Or[any](r.argument(field, "id"), r.argument(field, "ids")))
		r.unbounded = r.unbounded || len(r.nodes) == before
	case "search":
		repos := searchedRepositories(text("query"))
		r.repos, r.unbounded = append(r.repos, repos...), r.unbounded || repos == nil
	case "viewer", "user", "organization", "repositoryOwner", "rateLimit", "license", "licenses":
		at = beside
	default:
		r.unbounded = true
	}
	r.read(field.SelectionSet, at)
}

func (r *queryReader) argument(field *ast.Field, name string) (value any) {
	if argument := field.Arguments.ForName(name); argument != nil {
		value, _ = argument.Value.Value(r.variables) // a number that is too large names nothing
	}
	return value
}

// noteIDs notes the ids in the value of an argument or of one of its fields.
func (r *queryReader) noteIDs(name string, value any) {
	isID := name == "id" || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "Ids") || name == "inReplyTo"
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, part := range value {
			r.noteIDs(key, part)
		}
	case []any:
		for _, part := range value {
			r.noteIDs(name, part)
		}
	case string:
		if isID && name != "clientMutationId" {
			r.nodes = append(r.nodes, value)
		}
	default:
		r.unbounded = r.unbounded || isID
	}
}
