package overview

import (
	"fmt"
	"strings"
	"time"

	"github.com/lds/lds/internal/listing"
)

// Lasted returns how long ago something began, in its two largest units, as in "4m12s".
func Lasted(since time.Time) string {
	switch passed := max(time.Since(since), 0); {
	case passed < time.Hour:
		return passed.Truncate(time.Second).String()
	case passed < 48*time.Hour:
		return strings.TrimSuffix(passed.Truncate(time.Minute).String(), "0s")
	default:
		return fmt.Sprintf("%d days", passed/(24*time.Hour))
	}
}

// FirstFew lists the first few of names, and counts the rest.
func FirstFew(names []string) string { return listing.FirstFew(names, 5) }
