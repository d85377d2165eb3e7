package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
)

// A bar shows progress on a terminal, and nothing elsewhere.
type bar struct {
	terminal io.Writer
	drawn    time.Time
}

func newBar(stderr io.Writer) *bar {
	if f, ok := stderr.(*os.File); ok && isatty.IsTerminal(f.Fd()) {
		return &bar{terminal: f}
	}
	return &bar{}
}

func (b *bar) draw(done, total int64) {
	if b.terminal == nil || total <= 0 || time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	const width = 30
	share := min(float64(done)/float64(total), 1)
	fmt.Fprintf(b.terminal, "\r[%-*s] %3.0f%% of %s", width, strings.Repeat("=", int(share*width)), share*100, size(total))
	b.drawn = time.Now()
}

func (b *bar) clear() {
	if !b.drawn.IsZero() {
		fmt.Fprint(b.terminal, "\r\x1b[K")
		b.drawn = time.Time{}
	}
}
