//go:build !linux

package listen

import (
	"context"
	"errors"
)

// Available reports whether programs can be listened to here.
func Available() bool { return false }

type recorder struct{}

func (*recorder) record(context.Context, string, []string) (int, error) {
	return 0, errors.ErrUnsupported
}
