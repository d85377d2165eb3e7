// Package listing shortens a list of names for a message.
package listing

import (
	"fmt"
	"strings"
)

// FirstFew joins the first most of names with commas, and counts the rest.
func FirstFew(names []string, most int) string {
	named := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		named += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return named
}
