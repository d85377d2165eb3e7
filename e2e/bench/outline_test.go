package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
	"github.com/lds/lds/sdk/sdktest"
)

func BenchmarkOutline(b *testing.B) {
	// editor returns an edit of a book that has size nodes, and as many entries in its history.
	editor := func(size int) func() {
		leaves := strings.Repeat(`,{"title":"A step","node_type":"content","body":"What to do, `+
			`in a sentence or so."}`, 99)[1:]
		sections := strings.Repeat(`,{"title":"A part","node_type":"section","children":[`+leaves+`]}`, size/100)[1:]
		w := rig.New(b)
		w.InitRepo(map[string]string{"book.json": `{"title":"Big","nodes":[` + sections + `]}`})
		agent := w.Serve()
		agent.OK("outline_init", rig.Args{"slug": "big", "title": "Big"})
		agent.OK("outline_import", rig.Args{"file_path": "book.json"})
		sdktest.Contains(b, agent.OK("outline_book_history", rig.Args{"limit": 1}), fmt.Sprintf("of %d in range", size))
		return func() { agent.OK("outline_node_update", rig.Args{"node_id": "5-50", "body": "Changed."}) }
	}
	compare("`outline_node_update`, 10,000 nodes and history entries", "the same with 1,000", 12, 40, editor(10_000),
		editor(1000))
}
