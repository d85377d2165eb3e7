package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lds/lds/plugins/journal/internal/database"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/protocol"
	"github.com/lds/lds/sdk/roots"
)

var started = time.Now()

type infoResult struct {
	ProjectRoot    string   `json:"project_root"`
	DBPath         string   `json:"db_path"`
	DBExists       bool     `json:"db_exists"`
	WALPath        string   `json:"wal_path"`
	SHMPath        string   `json:"shm_path"`
	SchemaDir      string   `json:"schema_registry_path"`
	Schemas        []string `json:"available_schemas"`
	Version        string   `json:"version"`
	StartupTime    string   `json:"startup_time"`
	EnvProjectRoot *string  `json:"env_journal_project_root"`
	ProjectionPath *string  `json:"file_projection_path"`
}

func info(p project, _ inProject) (infoResult, error) {
	root := p.session.Root
	db := filepath.Join(root, database.Name)
	out := infoResult{
		ProjectRoot: root,
		DBPath:      db,
		DBExists:    exists(db),
		WALPath:     db + "-wal",
		SHMPath:     db + "-shm",
		SchemaDir:   filepath.Join(root, schemaDir),
		Version:     protocol.BuildVersion(),
		StartupTime: started.UTC().Format(time.RFC3339),
	}
	if value, ok := os.LookupEnv("JOURNAL_PROJECT_ROOT"); ok {
		out.EnvProjectRoot = &value
	}
	return view(p, func(tx *database.Tx) (infoResult, error) {
		r, err := p.registry(tx)
		if err != nil {
			return out, err
		}
		out.Schemas = r.keys()
		path, err := p.attached(tx)
		if path != "" {
			out.ProjectionPath = new(roots.Abs(root, path))
		}
		return out, err
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func inspect(ctx context.Context, s *sdk.Session) sdk.Inspection {
	if s.Root == "" {
		return sdk.Inspection{}
	}
	return sdk.Inspection{Checks: []sdk.Check{checkWritable(ctx, s), checkLocks(s.Root)}}
}

func checkWritable(ctx context.Context, s *sdk.Session) sdk.Check {
	check := sdk.Check{Name: "journal-db-writable", Status: sdk.StatusOK, Evidence: database.Name + " can be written"}
	if err := database.Writable(ctx, s); err != nil {
		check.Status, check.Evidence = sdk.StatusFail, fmt.Sprintf("%s cannot be written: %v", database.Name, err)
	} else if !exists(filepath.Join(s.Root, filepath.Dir(database.Name))) {
		check.Status, check.Evidence = sdk.StatusWarn, "workspace/ does not exist; the journal's first write creates it"
	}
	return check
}

// checkLocks looks for lock files that other programs left. This one makes none.
func checkLocks(root string) sdk.Check {
	for _, name := range []string{filepath.Base(database.Name) + ".lock", database.Name + ".lock"} {
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && time.Since(info.ModTime()) > time.Hour {
			evidence := fmt.Sprintf("%s is %s old; delete it if no other program is using the journal", name,
				time.Since(info.ModTime()).Round(time.Minute))
			return sdk.Check{Name: "stale-lock", Status: sdk.StatusWarn, Evidence: evidence}
		}
	}
	return sdk.Check{Name: "stale-lock", Status: sdk.StatusOK, Evidence: "no .journal.db.lock is over an hour old"}
}
