package confine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lds/lds/plugins/isolate/internal/keeper"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAppArmorIsNamedOnlyWhereItRestricts(t *testing.T) {
	defer func(path string) { appArmorSwitch = path }(appArmorSwitch)
	appArmorSwitch = filepath.Join(t.TempDir(), "switch")
	failure := errors.New("setting up uid map: Permission denied")
	sdktest.Equal(t, strings.Contains(withAdvice(failure, "/opt/bwrap").Error(), "AppArmor"), false)
	sdktest.Must(t, os.WriteFile(appArmorSwitch, []byte("1\n"), 0o600))
	sdktest.Contains(t, withAdvice(failure, "/opt/bwrap").Error(), "uid map", "profile bwrap /opt/bwrap",
		"userns,")
}

func TestALinkInTheSharedTempFolderIsNoMountPoint(t *testing.T) {
	p := &plan{keeper: &keeper.Address{Dir: t.TempDir()}, rules: []rule{
		{path: "/tmp", access: private, dir: true},
		{path: "/tmp/work/project", access: write, dir: true},
	}}
	sdktest.WriteFiles(t, p.keeper.TempDir(), map[string]string{"script": ""})
	sdktest.Must(t, os.Symlink("/etc", p.keeper.TempDir()+"/work"))
	covered := clearMountPoints(p)
	left, _ := filepath.Glob(p.keeper.TempDir() + "/*")
	if len(covered) != 1 || covered[0] != "/tmp/work" || len(left) != 1 || filepath.Base(left[0]) != "script" {
		t.Errorf("covered %q, and left %q", covered, left)
	}
}
