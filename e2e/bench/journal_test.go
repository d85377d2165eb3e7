package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lds/lds/e2e/rig"
)

func BenchmarkJournal(b *testing.B) {
	journal := func(chapters int) (add, tail func()) {
		var text strings.Builder
		for i := range chapters {
			fmt.Fprintf(&text,
				"## Chapter %d\n### Verified\nThe tests pass.\n### Done\nA change.\n### Decided\nTo keep it.\n", i)
		}
		w := rig.New(b)
		w.InitRepo(map[string]string{"journal.md": text.String()})
		agent := w.Serve()
		agent.OK("journal_open_chapter", rig.Args{"name": "current"})
		agent.OK("journal_import", rig.Args{"path": "journal.md"})
		add = func() {
			agent.OK("journal_append_section",
				rig.Args{"chapter_id": "current", "section_name": "Done", "body": "One more thing."})
		}
		return add, func() { agent.OK("journal_tail", nil) }
	}
	addLarge, tailLarge := journal(10_000)
	addSmall, tailSmall := journal(100)
	compare("`journal_append_section`, 10,000 chapters", "the same with 100", 2, 100, addLarge, addSmall)
	compare("`journal_tail`, 10,000 chapters", "the same with 100", 2, 100, tailLarge, tailSmall)
}
