package sdk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// The error codes that plugins share. A plugin may add its own, in
// snake_case. Programs depend on codes, so a published one never changes.
const (
	CodeInvalidArgument  = "invalid_argument"
	CodeInvalidConfig    = "invalid_config"
	CodeNotFound         = "not_found"
	CodeAlreadyExists    = "already_exists"
	CodeTooLarge         = "too_large"
	CodePathNotAllowed   = "path_not_allowed"
	CodeNotOwned         = "not_owned"
	CodePermissionDenied = "permission_denied"
	CodeProgramNotFound  = "program_not_found"
	CodeIO               = "io_error"
	CodeTimeout          = "timeout"
	CodeCancelled        = "cancelled"
	// CodeIsolationUnavailable means that a program was not run, since it could not be confined.
	CodeIsolationUnavailable = "isolation_unavailable"
	// CodeInternal means a bug in the plugin.
	CodeInternal = "internal_error"
)

// An Error is a failure as the agent sees it.
type Error struct {
	Code string
	// Message says what failed, and what to do next.
	Message string
	// Details is anything that encodes as a JSON object, or nil.
	Details any

	cause error
}

// Errorf returns an Error whose message is formatted by fmt.Errorf, %w included.
func Errorf(code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// WithDetails returns a copy of e with the given details.
func (e *Error) WithDetails(details any) *Error {
	detailed := *e
	detailed.Details = details
	return &detailed
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns what Errorf wrapped.
func (e *Error) Unwrap() error { return e.cause }

// AsError returns the Error that the agent sees when a handler returns err,
// which must not be nil. It has all of err's text, and the code of the Error
// that err wraps. Errors from contexts and the OS get a fitting code, and any
// other is internal.
func AsError(err error) *Error {
	out := &Error{Code: CodeInternal, Message: err.Error(), cause: err}
	_, fromOS := errors.AsType[syscall.Errno](err)
	_, fromPath := errors.AsType[*fs.PathError](err)
	switch wrapped, ok := errors.AsType[*Error](err); {
	case ok:
		out.Code, out.Details = wrapped.Code, wrapped.Details
	case errors.Is(err, context.DeadlineExceeded):
		out.Code = CodeTimeout
		out.Message += "; ask for less, or raise timeout_secs with session_start"
	case errors.Is(err, context.Canceled):
		out.Code = CodeCancelled
	case errors.Is(err, fs.ErrNotExist):
		out.Code = CodeNotFound
	case errors.Is(err, fs.ErrExist):
		out.Code = CodeAlreadyExists
	case errors.Is(err, fs.ErrPermission):
		out.Code = CodePermissionDenied
	case errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.E2BIG):
		out.Code = CodeInvalidArgument
	case fromOS, fromPath:
		out.Code = CodeIO
	}
	return out
}
