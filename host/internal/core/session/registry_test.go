package session

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestOnlyTheFirstSessionStartsByItself(t *testing.T) {
	var r Registry
	sdktest.Equal(t, r.AutoStart("").ID, "")
	sdktest.Equal(t, r.Peek("/launch").Root, "/launch")
	started := make(chan string, 16)
	var callers sync.WaitGroup
	for range cap(started) {
		callers.Go(func() {
			if s := r.AutoStart("/launch"); s.ID != "" {
				started <- s.ID
			}
			sdktest.Equal(t, r.Use().Root, "/launch")
		})
	}
	callers.Wait()
	sdktest.Equal(t, len(started), 1)

	sdktest.Must(t, r.Close(<-started))
	sdktest.Equal(t, r.AutoStart("/launch").ID+r.Peek("/launch").Root, "")
}

func TestStartReplacesTheSessionThatItRepeats(t *testing.T) {
	var r Registry
	for _, s := range []Session{{Root: "/a"}, {Root: "/b", Alias: "named"}, {Root: "/a"}, {Root: "/c", Alias: "named"}} {
		_, err := r.Start(s)
		sdktest.Must(t, err)
	}
	var got strings.Builder
	for _, s := range r.List() {
		fmt.Fprint(&got, s.Root, " ", s.IsDefault, "; ")
	}
	sdktest.Equal(t, got.String(), "/a false; /c true; ")
	_, err := r.Create(Session{Root: "/d", Alias: "named"})
	sdktest.Equal(t, sdk.AsError(err).Code, CodeAliasInUse)
}

func TestTheDefaultSessionOutlastsTheLimit(t *testing.T) {
	var r Registry
	first := r.AutoStart("/launch")
	var callers sync.WaitGroup
	for range 2 * maxSessions {
		callers.Go(func() {
			_, err := r.Create(Session{Root: "/other"})
			sdktest.Equal(t, err, nil)
		})
	}
	callers.Wait()
	sdktest.Equal(t, len(r.List()), maxSessions)
	sdktest.Equal(t, r.Use().ID, first.ID)
}
