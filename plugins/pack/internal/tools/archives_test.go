package tools

import (
	"archive/tar"
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/lds/lds/plugins/pack/internal/format"
	"github.com/lds/lds/plugins/pack/internal/restore"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/sdktest"
)

func TestGNUTarAndZstd(t *testing.T) {
	sdktest.Need(t, "zstd")
	if !strings.Contains(shell(t, "", "tar --version"), "GNU") {
		t.Skip("tar is not GNU's")
	}
	long := strings.Repeat("é", 100)
	h, around := project(t, texts{long: "abc"})
	h.OK("pack_create", args{"out": "../ours.pack"})
	shell(t, around, "mkdir x; zstd -dc ours.pack | tar xp -C x")
	equal(t, "as tar unpacks it", picture(t, around+"/x/payload"), picture(t, h.Root()))
	sdktest.Contains(t, sdktest.ReadFile(t, around, "x/pack.toml"), "format_version = 2\n", `created_at = "20`)

	for version, more := range map[int]string{1: "[claude]\npresent = true\n[[skipped_cache]]\npath = 'target'\n" +
		"reason = 'cache directory: target'\n", 2: ""} {
		for _, flags := range []string{"--format=gnu --sparse", "--format=posix"} {
			dir := sdktest.TempDir(t)
			sdktest.WriteFiles(
				t,
				dir,
				texts{
					"pack.toml":       "\uFEFF" + strings.ReplaceAll(manifest(version, 3, 1, 3+2<<20, more), "\n", "\r\n"),
					"payload/" + long: "abc",
					"other":           "ignored",
				},
			)
			shell(
				t,
				dir,
				"cd payload; ln -s "+long+" link; ln "+long+" \"it's\"; truncate -s 2M holes; cd ..; "+
					"tar c --sort=name "+flags+" pack.toml other payload | zstd -q -o p.pack",
			)
			dest := around + "/from " + strings.ReplaceAll(dir, "/", "")
			r := sdktest.Get[restore.Result](h, "pack_restore", args{"archive": dir + "/p.pack", "into": dest})
			shell(t, dir, r.HardLinksNotCreated[0].Command)
			equal(t, flags, picture(t, dest), picture(t, dir+"/payload"))
			sdktest.Contains(t, lds(t, h, 0, "verify", dir+"/p.pack"), "no checksums")
		}
	}
}

func TestBadPackChangesNothing(t *testing.T) {
	h, around := project(t, texts{"a": "the content of a"})
	h.SetMode(sdk.Yolo)
	h.OK("pack_create", args{"out": "../good.pack"})
	good := []byte(sdktest.ReadFile(t, around, "good.pack"))
	plain, err := zstd.DecodeTo(nil, good)
	sdktest.Must(t, err)
	flipped := bytes.Clone(good)
	flipped[len(flipped)-1] ^= 1
	file := func(name string) member { return member{tar.TypeReg, name, "x"} }
	roomy, first := manifest(2, 2, 1, 9, ""), file("payload/a")
	bare, err := zstd.DecodeTo(nil, forge(t, manifest(2, 1, 0, 1, ""), first))
	sdktest.Must(t, err)
	sdktest.WriteFiles(t, around, texts{"dest/a": "mine"})
	packs := sdktest.TempDir(t)
	for code, cases := range map[string]map[string][]byte{
		format.CodeCorrupt: {
			"empty": nil, "text": []byte("hello"), "half": good[:len(good)/2], "short": good[:len(good)-1], "flipped": flipped,
			"trailing": append(bytes.Clone(good), "junk"...),
			"edited":   zstd.EncodeTo(nil, bytes.Replace(plain, []byte("content of a"), []byte("CONTENT OF A"), 1)),
			"sums cut": zstd.EncodeTo(nil,
				append(bytes.Clone(plain[:bytes.LastIndex(plain, []byte("pack.sums"))]), make([]byte, 1024)...)),
			"no end marker":  zstd.EncodeTo(nil, bare[:len(bare)-1024]),
			"no stats":       forge(t, "format_version = 2"),
			"a file is gone": forge(t, roomy, first),
		},
		format.CodeUnsupported: {"newer": forge(t, manifest(3, 0, 0, 0, ""))},
		format.CodeUnsafe: {
			"dots":           forge(t, roomy, first, file("payload/../../x")),
			"absolute":       forge(t, roomy, first, file(around+"/x")),
			"double slash":   forge(t, roomy, first, file("payload/"+around+"/x")),
			"through a link": forge(t, roomy, first, member{tar.TypeSymlink, "payload/l", around}, file("payload/l/deep/x")),
			"over a link":    forge(t, roomy, member{tar.TypeSymlink, "payload/a", around + "/x"}, first),
			"payload link":   forge(t, roomy, member{tar.TypeSymlink, "payload", around}, first),
			"hard link out":  forge(t, roomy, first, member{tar.TypeLink, "payload/h", "../x"}),
			"device":         forge(t, roomy, first, member{tar.TypeChar, "payload/d", ""}),
			"FIFO":           forge(t, roomy, first, member{tar.TypeFifo, "payload/d", ""}),
			"more bytes":     forge(t, manifest(2, 2, 0, 1, ""), first, file("payload/b")),
			"more files":     forge(t, manifest(2, 1, 0, 9, ""), first, file("payload/b")),
			"foreign bomb":   forge(t, roomy, first, member{tar.TypeReg, "other", strings.Repeat("0", 5<<20)}),
			"worktree name":  forge(t, roomy+"[[worktrees]]\nname = '../x'\n"),
			"worktree path":  forge(t, roomy+"[[worktrees]]\nname = 'x'\npath = '../x'\n"),
		},
	} {
		for name, data := range cases {
			archive := packs + "/" + name
			sdktest.Must(t, os.WriteFile(archive, data, 0o644))
			before := picture(t, around)
			for _, call := range []args{
				{"into": "../new/deep"}, {"into": "../new", "dry_run": true}, {"into": "../dest", "force": true},
			} {
				call["archive"] = archive
				equal(t, name, h.Call("pack_restore", call).Code, code)
			}
			lds(t, h, 1, "verify", archive)
			equal(t, name, picture(t, around), before)
		}
	}
	equal(t, "a newer pack can be inspected",
		sdktest.Get[restore.Inspection](h, "pack_inspect", args{"archive": packs + "/newer"}).FormatVersion, "3")
}

func TestPackChoosesNoPlace(t *testing.T) {
	h, around := project(t, texts{"a": ""})
	t.Chdir(h.Root())
	sdktest.WriteFiles(t, around, texts{"victim/.git": "mine", "victim/gitdir": "mine"})
	sdktest.Must(
		t,
		os.WriteFile("p.pack", forge(
			t,
			strings.Replace(manifest(2, 1, 2, 0, "[[worktrees]]\nname = 'w'\npath = 'w'\n"), `"proj"`, `"../\u001b[2J"`, 1),
			member{
				tar.TypeReg,
				"payload/.git/HEAD",
				"",
			},
			member{tar.TypeSymlink, "payload/w", around + "/victim"},
			member{tar.TypeSymlink, "payload/.git/worktrees/w", around + "/victim"},
		), 0o644),
	)
	sdktest.Contains(t, lds(t, h, 1, "restore", "p.pack"), "give --into")
	sdktest.Contains(t, lds(t, h, 0, "inspect", "p.pack"), `../\x1b[2J`)
	sdktest.Contains(t, lds(t, h, 0, "restore", "p.pack", "--into", "new"), "worktrees not found")
	equal(t, "pointers", shell(t, around, "cat victim/.git victim/gitdir"), "minemine")
}
