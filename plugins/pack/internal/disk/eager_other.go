//go:build !linux

package disk

import (
	"io"
	"os"
)

// Eager returns f, since only Linux can be asked to start writing early.
func Eager(f *os.File) io.Writer { return f }
