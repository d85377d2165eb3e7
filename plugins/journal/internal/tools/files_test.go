package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestProjection(t *testing.T) {
	h := sdktest.New(t, Plugin())
	file := args{"name": "file"}
	record(h, "One / 1", "Done", "first", "Odd", "## not a chapter\n```", "Done", "second")
	h.OK("journal_open_chapter", args{"name": "unfinished"})
	h.Fail("journal_projection_rebuild", file, codeNotAttached)
	h.Fail("journal_projection_attach", args{"name": "pdf"}, sdk.CodeNotFound)

	sdktest.WriteFiles(t, h.Root(), map[string]string{"workspace/journal.md": "mine"})
	h.OK("journal_projection_attach", file)
	sdktest.Contains(t, h.Another().OK("journal_projection_rebuild", file).Text, "kept as workspace/journal.md.bak.")
	record(h, "two")
	sdktest.Equal(t, h.OK("journal_projection_rebuild", file).Text, "projection 'file' rebuilt")
	backups, _ := filepath.Glob(filepath.Join(h.Root(), "workspace/*.bak.*"))
	if len(backups) != 1 || sdktest.ReadFile(t, backups[0]) != "mine" {
		t.Errorf("backups: %v", backups)
	}

	text := sdktest.ReadFile(t, h.Root(), "workspace/journal.md")
	sdktest.WriteFiles(t, h.Root(), map[string]string{"copy/j.md": text, "clash.md": "## new\n## two\n"})
	sdktest.Equal(t, h.OK("journal_import", args{"project_root": "copy", "path": "j.md"}).Text, `["One / 1","two"]`)
	sdktest.Equal(t, h.OK("journal_dump", args{"project_root": "copy"}).Text, text)
	sdktest.Contains(t, h.Fail("journal_import", args{"path": "clash.md"}, sdk.CodeAlreadyExists).Text, "import collision")
	h.Fail("journal_progress_of", args{"chapter_id": "new"}, sdk.CodeNotFound)

	t.Setenv("LDS_JOURNAL_FILE_ENABLE", "")
	h.OK("journal_projection_detach", file)
	h.Fail("journal_projection_rebuild", file, codeNotAttached)
	sdktest.Contains(t, h.OK("journal_info", nil).Text, `"db_exists":true`, `"file_projection_path":null`)
}

func TestEnvironmentAttachesTheProjection(t *testing.T) {
	h := sdktest.New(t, Plugin())
	t.Setenv("LDS_JOURNAL_FILE_ENABLE", "0")
	t.Setenv("LDS_JOURNAL_FILE_OUTPUT_PATH", "docs/log.md")
	record(h, "c", "Done", "the work")
	h.OK("journal_projection_rebuild", args{"name": "file"})
	sdktest.Contains(t, sdktest.ReadFile(t, h.Root(), "docs/log.md"), "the work")
}

func TestPathsAreConfined(t *testing.T) {
	h := sdktest.New(t, Plugin())
	outside := sdktest.TempDir(t)
	sdktest.WriteFiles(t, outside, map[string]string{"j.md": "## x"})
	record(h, "c")
	for _, path := range []string{outside + "/out.md", "justfile", ".git/x", database.Name, database.Name + "-wal"} {
		h.Fail("journal_projection_rebuild", args{"name": "file", "output_path": path}, sdk.CodePathNotAllowed)
		h.Fail("journal_projection_attach", args{"name": "file", "output_path": path}, sdk.CodePathNotAllowed)
	}
	h.Fail("journal_projection_rebuild", args{"name": "file", "output_path": "workspace"}, sdk.CodeInvalidArgument)
	h.Fail("journal_import", args{"path": outside + "/j.md"}, sdk.CodePathNotAllowed)
	h.Fail("journal_open_chapter", args{"name": "c", "project_root": outside}, sdk.CodePathNotAllowed)
	h.Fail("journal_open_chapter", args{"name": "c", "project_root": "mistyped"}, sdk.CodeNotFound)
}

func TestLinksLeadNoWriteOutOfTheRoot(t *testing.T) {
	for _, name := range []string{
		"workspace", database.Name, database.Name + "-wal", database.Name + "-shm", database.Name + "-journal",
	} {
		for kind, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
			if name == "workspace" && kind == "hard" {
				continue
			}
			t.Run(kind+" "+name, func(t *testing.T) {
				h := sdktest.New(t, Plugin())
				outside := sdktest.TempDir(t)
				sdktest.WriteFiles(t, outside, map[string]string{name: ""})
				sdktest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(h.Root(), name)), 0o755))
				sdktest.Must(t, link(filepath.Join(outside, name), filepath.Join(h.Root(), name)))
				h.Fail("journal_open_chapter", args{"name": "c"}, sdk.CodePathNotAllowed)
				h.Fail("journal_tail", nil, sdk.CodePathNotAllowed)
				sdktest.Equal(t, sdktest.ReadFile(t, outside, name), "")
				sdktest.Equal(t, statuses(t, h), "fail ok")
			})
		}
	}
}

func statuses(t *testing.T, h *sdktest.Host) string {
	checks := inspect(t.Context(), h.Session()).Checks
	return fmt.Sprintf("%s %s", checks[0].Status, checks[1].Status)
}

func TestDoctor(t *testing.T) {
	h := sdktest.New(t, Plugin())
	sdktest.Equal(t, statuses(t, h), "warn ok")
	sdktest.WriteFiles(t, h.Root(), map[string]string{database.Name + ".lock": ""})
	sdktest.Equal(t, statuses(t, h), "ok ok")
	sdktest.Must(t, os.Chtimes(filepath.Join(h.Root(), database.Name+".lock"), time.Time{}, time.Now().Add(-2*time.Hour)))
	sdktest.Equal(t, statuses(t, h), "ok warn")
}
