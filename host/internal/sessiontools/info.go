package sessiontools

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/lds/lds/sdk"
)

func (m Manager) infoTool(ctx context.Context, s *sdk.Session, _ struct{}) (string, error) {
	lines := []string{"session_id: " + s.ID, "root: " + s.Root, "mode: " + string(s.Mode)}
	lines = append(lines, m.Inspect(ctx, m.Use(), "session_info").Info...)
	lines = append(lines, "external tools:")
	for _, name := range m.Programs() {
		if path, err := exec.LookPath(name); err == nil {
			lines = append(lines, fmt.Sprintf("  - %s: available (%s)", name, path))
		} else {
			lines = append(lines, fmt.Sprintf("  - %s: MISSING (-)", name))
		}
	}
	return strings.Join(lines, "\n"), nil
}
