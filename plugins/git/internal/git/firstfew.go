package git

import (
	"fmt"
	"strings"
)

// FirstFew names some of paths for a message, and counts the rest.
func FirstFew(paths []string, most int) string {
	named := strings.Join(paths[:min(len(paths), most)], ", ")
	if len(paths) > most {
		named += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return named
}
