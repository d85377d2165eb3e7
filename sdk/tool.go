package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	"github.com/lds/lds/sdk/schema"
)

// Effect is the most that a tool can do. It sets the tool's MCP annotations,
// and a read-only host serves only Read tools.
type Effect int

const (
	// Read changes nothing that the user owns.
	Read Effect = iota + 1
	// Write changes files or other stored state.
	Write
	// Exec runs code that the project or the agent supplies. With isolation on,
	// package proc confines the programs of such a tool.
	Exec
)

// A Tool is one operation that agents can call. Name, Description, Effect and
// Handler are required.
type Tool struct {
	// Name has at most 64 letters, digits, underscores and hyphens. Some
	// clients drop names over 50.
	Name string
	// Description is read by the model in every conversation: keep it short.
	Description string
	Effect      Effect
	Handler     Handler

	// Offered, if set, decides whether the tool exists under these settings.
	Offered func(Settings) bool
	// Listed, if set, decides whether the profile lists the tool. The operator
	// can still name one that it does not, with --tools.
	Listed func(Settings) bool
	// Rootless lets the tool run when there is no session.
	Rootless bool
	// Lean puts the tool in the small set that --profile lean serves.
	Lean bool
	// Network says that the tool talks to other machines.
	Network bool
	// Core asks clients to show the tool to the model from
	// the start. Some otherwise hold it back until the model searches for it.
	Core bool
	// RecordsOwnRuns says that the handler of an Exec tool calls [RecordRun].
	// Otherwise the host makes the whole call one undo step.
	RecordsOwnRuns bool

	// OwnTimeout leaves the handler's context without the session's timeout.
	OwnTimeout bool
	// OwnOutputLimit leaves the result uncut. Otherwise the longest strings and
	// lists of a result over the session's limit are shortened, with a note.
	OwnOutputLimit bool
	// More ends that note, with a sentence on how to get the rest.
	More string
}

// A Handler is a tool's code and the schema of its arguments.
type Handler struct {
	schema func() ([]byte, error)
	run    func(context.Context, *Session, json.RawMessage) (any, error)
	// arguments is the type that the schema was derived from, if it was.
	arguments reflect.Type
}

// Handle makes a Handler of fn. In is a struct, tagged as [schema.For]
// describes; fn is called only with arguments that fit it.
//
// A string result is sent as plain text, a [Content] as it is, and anything
// else as JSON, in which nil slices and maps are empty ones. A [PlainTexter]
// also has a text form. An error reaches the agent as [AsError] describes.
func Handle[In, Out any](fn func(context.Context, *Session, In) (Out, error)) Handler {
	h := checked(sync.OnceValues(schema.For[In]), fn)
	h.arguments = reflect.TypeFor[In]()
	return h
}

// HandleSchema is like [Handle] for arguments that are known only at run time.
// They are checked against s, then decoded as In, which may be a map.
func HandleSchema[In, Out any](s *schema.Schema, fn func(context.Context, *Session, In) (Out, error)) Handler {
	return checked(func() (*schema.Schema, error) { return s, nil }, fn)
}

// HandleRaw makes a Handler that publishes inputSchema as it is and checks
// nothing, for a tool that passes its arguments on to another server.
func HandleRaw[Out any](
	inputSchema json.RawMessage,
	fn func(context.Context, *Session, json.RawMessage) (Out, error),
) Handler {
	return Handler{
		schema: func() ([]byte, error) { return inputSchema, nil },
		run:    func(ctx context.Context, s *Session, args json.RawMessage) (any, error) { return fn(ctx, s, args) },
	}
}

func checked[In, Out any](
	describe func() (*schema.Schema, error),
	fn func(context.Context, *Session, In) (Out, error),
) Handler {
	return Handler{
		schema: func() ([]byte, error) {
			described, err := describe()
			if err != nil {
				return nil, err
			}
			return json.Marshal(described)
		},
		run: func(ctx context.Context, s *Session, args json.RawMessage) (any, error) {
			described, err := describe()
			if err != nil {
				return nil, err
			}
			clean, violations := described.Check(args)
			if len(violations) > 0 {
				return nil, InvalidArguments(violations)
			}
			var in In
			allocateEmbedded(reflect.ValueOf(&in).Elem())
			if err := json.Unmarshal(clean, &in); err != nil {
				return nil, Errorf(CodeInvalidArgument, "invalid arguments: %w", err)
			}
			return fn(ctx, s, in)
		},
	}
}

// InvalidArguments returns the error that lists violations, of which there
// must be at least one. Its code is that of the first, or invalid_argument.
func InvalidArguments(violations []schema.Violation) *Error {
	var details struct {
		Violations []string `json:"violations"`
	}
	for _, v := range violations {
		details.Violations = append(details.Violations, v.String())
	}
	code := cmp.Or(violations[0].Code, CodeInvalidArgument)
	return Errorf(code, "invalid arguments: %s", strings.Join(details.Violations, "; ")).WithDetails(details)
}
