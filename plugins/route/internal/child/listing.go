package child

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lds/lds/plugins/route/internal/table"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

// maxListWait is the longest that servers hold up a list of tools.
const maxListWait = 1500 * time.Millisecond

var errSlow = errors.New("it has not listed its tools yet, and they are left out until it does")

// A listing is what a server last said of its tools. A copy in the cache lets a
// slow server's tools be in the first list of the next launch, which is the only
// one that some clients read.
type listing struct {
	cache store.File[[]*mcp.Tool]

	mu    sync.Mutex
	tools []*mcp.Tool
	err   error
	// first is when the server was first asked. answered is closed when the
	// latest asking has ended.
	first    time.Time
	answered chan struct{}
}

func (l *listing) open(s *sdk.Session, route table.Route) {
	l.cache = store.File[[]*mcp.Tool]{
		Path:    filepath.Join(s.CacheDir, "route", store.Key(fmt.Sprintf("%#v", route))+".json"),
		Version: 1,
	}
	l.tools, _ = l.cache.Read()
	if l.tools == nil {
		l.err = errSlow
	}
}

// Refresh asks the server for its tools, in the background, and tells the host
// of the answer. The channel is closed then.
func (c *Child) Refresh() <-chan struct{} {
	l, answered := &c.listing, make(chan struct{})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answered = answered
	if l.first.IsZero() {
		l.first = time.Now()
	}
	go func() {
		defer close(answered)
		tools, err := c.list()
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.answered == answered {
			l.tools, l.err = tools, err
			_ = l.cache.Write(tools) // losing it costs only time
			sdk.ToolsChanged(c.life)
		}
	}()
	return answered
}

func (c *Child) list() (tools []*mcp.Tool, err error) {
	err = c.use(c.life, "tools/list", func(ctx context.Context, session *mcp.ClientSession) error {
		for tool, err := range session.Tools(ctx, nil) {
			if err != nil {
				tools = nil
				return err
			}
			tools = append(tools, tool)
		}
		return nil
	})
	return tools, err
}

// Prepare asks the server for its tools, unless that has been done.
func (c *Child) Prepare() {
	if first, _, _ := c.listing.state(); first.IsZero() {
		c.Refresh()
	}
}

// relistIfFailed brings back the exports of a server that has begun to work.
func (c *Child) relistIfFailed() {
	if first, answered, err := c.listing.state(); !first.IsZero() && isClosed(answered) && err != nil {
		c.Refresh()
	}
}

func (l *listing) state() (first time.Time, answered <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first, l.answered, l.err
}

// Tools returns the tools of a prepared server. It waits only while nothing is
// known of them, and only for a moment from when the server was first asked.
func (c *Child) Tools(ctx context.Context) ([]*mcp.Tool, error) {
	l := &c.listing
	if first, answered, err := l.state(); errors.Is(err, errSlow) {
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(time.Until(first.Add(maxListWait))):
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tools, l.err
}
