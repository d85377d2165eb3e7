package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lds/lds/sdk/sdktest"
)

func TestEachLineOfALongFileIsOnOnePage(t *testing.T) {
	for _, length := range []int{1, linesPerPage, linesPerPage + 1, 5 * linesPerPage} {
		var short, long, last file
		short.Path, short.Patch = "a", "@@ -1 +0,0 @@\n-x\n"
		long.Path, long.Patch = "b", fmt.Sprintf("@@ -0,0 +1,%d @@\n", length)+strings.Repeat("+x\n", length)
		last.Path, last.Patch = "c", short.Patch
		site, added, removed := &Site{}, 0, 0
		for page, pages := 1, 1; page <= pages; page++ {
			request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint("/?page=", page), nil)
			list := site.listFiles([]file{short, long, last}, request)
			pages = list.Pages
			before := added
			for _, shown := range list.Shown {
				for _, row := range shown.Hunks[0].Rows {
					if row.New == 0 {
						removed++
						continue
					}
					added++
					sdktest.Equal(t, row.New, added)
				}
			}
			if added-before > linesPerPage {
				t.Errorf("page %d has %d lines of one file", page, added-before)
			}
		}
		sdktest.Equal(t, added, length)
		sdktest.Equal(t, removed, 2)
	}
}
