package private

import (
	"errors"
	"os"
	"strings"

	"github.com/lds/lds/sdk/roots"
)

// CallsName is the folder, in a private one, in which a script leaves a call for lds. A call is a folder. The script
// puts the file "ask" in it, and waits for "status". Meanwhile lds keeps making the file "beat".
const CallsName = "lds/calls"

// A Call is a request of the private git's for something that needs the user's credentials.
type Call struct {
	// Checkout is the one whose git has made it.
	Checkout roots.Checkout
	Text     string

	root *os.Root
	dir  tree
}

// TakeCalls returns the calls that wait. Each must be answered.
func (f *Folder) TakeCalls() (calls []*Call) {
	for _, checkout := range f.Checkouts() {
		if _, err := os.Lstat(f.PathOf(checkout.CommonDir) + "/" + CallsName); err != nil {
			continue
		}
		root, err := f.openRoot()
		if err != nil {
			continue
		}
		all := tree{fs: root, base: f.Dir(), seen: sightings{}}.sub(f.inside(checkout.CommonDir)).sub(CallsName)
		for _, entry := range all.list(".") {
			if call := take(all.sub(entry.Name())); call != nil {
				call.Checkout, calls = checkout, append(calls, call)
			}
		}
		_ = root.Close()
	}
	return calls
}

func take(dir tree) *Call {
	// Of several that poll, the one whose rename works has the call.
	if dir.fs.Rename(dir.name("ask"), dir.name("taken")) != nil {
		return nil
	}
	root, err := dir.fs.(*os.Root).OpenRoot(dir.dir)
	if err != nil {
		return nil
	}
	return &Call{Text: dir.read("taken"), root: root, dir: tree{fs: root, seen: sightings{}}}
}

// Beat tells the script that lds is still at work.
func (c *Call) Beat() { _ = c.dir.write("beat", "", 0o666) }

// Answer gives the script what to print, and ends the call. A fault makes it fail.
func (c *Call) Answer(stdout, stderr string, fault error) error {
	status := "0"
	if fault != nil {
		status, stderr = "1", stderr+"lds: "+strings.Join(strings.Fields(fault.Error()), " ")+"\n"
	}
	return errors.Join(
		c.dir.write("out", stdout, 0o666), c.dir.write("err", stderr, 0o666), c.dir.write("status", status+"\n", 0o666),
		c.root.Close(),
	)
}
