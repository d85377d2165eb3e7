//go:build !linux

package listen

import "errors"

// Available reports whether programs can be listened to here.
func Available() bool { return false }

func supervise(string, []string) (int, error) { return 0, errors.ErrUnsupported }
