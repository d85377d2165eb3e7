// Package agents is the register of the agents that hosts serve, and the way by
// which an operator stops one or sends it a message.
//
// Each agent has a folder in the state folder. Its host writes a record there,
// and looks there before each call.
package agents

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/claims"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// keptAfterEnd is how long an agent that has gone stays in the register, so that its work can be looked at.
const keptAfterEnd = 7 * 24 * time.Hour

var nameWords = strings.Fields(`ant bat bee boar carp cat cod colt crab crow deer dove duck eel elk emu fox frog goat
	gull hare hawk hen ibis jay kiwi koi lark lion lynx mink mole moth mule newt orca owl pike puma ram ray seal swan
	teal toad trout vole wasp wolf wren yak`)

// NewName returns a name for an agent, such as fox-7k2p: a word that no connected agent has,
// if one is left, and enough more that no earlier agent's grants or claims fit it.
func NewName(stateDir string) string {
	entries, _ := os.ReadDir(home(stateDir)) // there is none before the first agent
	var prefix string
	for _, i := range mathrand.Perm(len(nameWords)) {
		prefix = nameWords[i] + "-"
		hasIt := func(e os.DirEntry) bool {
			return strings.HasPrefix(e.Name(), prefix) && claims.Live(stateDir, e.Name())
		}
		if !slices.ContainsFunc(entries, hasIt) {
			break
		}
	}
	return prefix + strings.ToLower(rand.Text()[:4])
}

// A Record is what a host says of one of its agents.
type Record struct {
	Name string `json:"name"`
	// Client is the name that the agent's MCP client gave.
	Client string `json:"client"`
	PID    int    `json:"pid"`
	// Project is as in sdk.Session. Root is that of the session that the agent works in.
	Project string    `json:"project"`
	Root    string    `json:"root"`
	Started time.Time `json:"started"`
}

// An Agent is a Record, and how the agent stands.
type Agent struct {
	Record
	// Connected says that its host is running.
	Connected bool `json:"connected"`
	// Stopped says that the operator has stopped it.
	Stopped    bool      `json:"stopped"`
	LastActive time.Time `json:"last_active"`
}

// ProjectOf returns the project that a resolved root belongs to: the same folder
// for all of a repository's checkouts, and otherwise the root itself.
func ProjectOf(root string) string {
	checkout, ok := roots.FindCheckout(root)
	switch {
	case !ok:
		return root
	case !checkout.Linked():
		return checkout.Path
	case filepath.Base(checkout.CommonDir) == ".git":
		return filepath.Dir(checkout.CommonDir)
	}
	return checkout.CommonDir
}

func home(stateDir string) string { return filepath.Join(stateDir, "agents") }

func folder(stateDir, name string) string { return filepath.Join(home(stateDir), name) }

func recordFile(stateDir, name string) store.File[Record] {
	return store.File[Record]{Path: filepath.Join(folder(stateDir, name), "agent.json"), Version: 1}
}

// Paths returns those that change when an agent comes, or when one of the named is stopped or has messages.
func Paths(stateDir string, names []string) []string {
	paths := []string{home(stateDir)}
	for _, name := range names {
		paths = append(paths, folder(stateDir, name))
	}
	return paths
}

// Register puts an agent in the register, or brings its record up to date.
func Register(stateDir string, r Record) error { return recordFile(stateDir, r.Name).Write(r) }

// NoteActivity records that the agent has just made a call. It reports whether the agent is in the register.
func NoteActivity(stateDir, name string) bool {
	now := time.Now()
	return os.Chtimes(recordFile(stateDir, name).Path, now, now) == nil
}

// Prune removes the agents that went long ago.
func Prune(stateDir string) {
	entries, _ := os.ReadDir(home(stateDir))
	for _, entry := range entries {
		info, err := os.Stat(recordFile(stateDir, entry.Name()).Path)
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil && time.Since(info.ModTime()) > keptAfterEnd && !claims.Live(stateDir, entry.Name()) {
			_ = os.RemoveAll(folder(stateDir, entry.Name()))
		}
	}
}

// List returns the agents of a project, or with "" of all, in the order in which they began.
func List(stateDir, project string) (all []Agent, err error) {
	entries, _ := os.ReadDir(home(stateDir)) // there is none before the first agent
	for _, entry := range entries {
		file := recordFile(stateDir, entry.Name())
		record, fault := file.Read()
		err = errors.Join(err, fault)
		info, statErr := os.Stat(file.Path)
		if statErr != nil || record.Name == "" || project != "" && record.Project != project {
			continue
		}
		all = append(all, Agent{
			Record: record, Connected: claims.Live(stateDir, record.Name),
			Stopped: Refusal(stateDir, record.Name) != nil, LastActive: info.ModTime(),
		})
	}
	slices.SortFunc(all, func(a, b Agent) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Name, b.Name)) })
	return all, err
}

// Find returns the agent with a name, in any project. The start of a name will do, if
// it fits one agent of the given project; one that is connected comes before those that have gone.
func Find(stateDir, project, name string) (Agent, error) {
	all, err := List(stateDir, "")
	if i := slices.IndexFunc(all, func(a Agent) bool { return a.Name == name }); i >= 0 {
		return all[i], nil
	}
	all = slices.DeleteFunc(all, func(a Agent) bool {
		return name == "" || !strings.HasPrefix(a.Name, name) || project != "" && a.Project != project
	})
	if connected := slices.DeleteFunc(slices.Clone(all), func(a Agent) bool { return !a.Connected }); len(connected) > 0 {
		all = connected
	}
	switch len(all) {
	case 0:
		return Agent{}, errors.Join(err,
			sdk.Errorf(sdk.CodeNotFound, "no agent is named %q; `lds agents` lists them", clip.Line(name, 100)))
	case 1:
		return all[0], nil
	}
	return Agent{}, fmt.Errorf("%q fits several agents, such as %s and %s; give more of the name",
		name, all[0].Name, all[1].Name)
}

// withLock runs change while no other process changes the agent's messages.
func withLock(stateDir, name string, change func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	unlock, err := store.Lock(ctx, filepath.Join(folder(stateDir, name), "lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}
