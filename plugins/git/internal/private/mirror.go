package private

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/lds/lds/internal/gitstep"
	"github.com/lds/lds/sdk/roots"
	"github.com/lds/lds/sdk/store"
)

// A mirror is the part of a Folder that stands for one repository, and what is remembered of it between merges.
type mirror struct {
	roots.Checkout
	folder *Folder

	// agreed is nil until it has been read or made, and stored is what its file holds.
	agreed *agreement
	stored []byte
	// The rest spares reading again what has not changed.
	realPacked, myPacked          packedRefs
	realIndex, myIndex, baseIndex index
	submodulePaths                []string
	// baseIsUnsaved says that the file of baseIndex is out of date.
	baseIsUnsaved bool
	// guardedPatterns match the guarded files, and were found among that many entries of the index.
	guardedPatterns []string
	guardedAmong    int
	// sparsePatterns match all but those, and but any protected file that may yet come.
	sparsePatterns string
	// mergedTexts are the real index and the private one, when they were last found to have nothing to merge.
	mergedTexts [2]string
	// advertised has, by remote, the refs that it was last heard to have.
	advertised map[string]map[string]string
	// gatedAt is when the checkout's branch was last found to need checks, or not.
	gated   bool
	gatedAt time.Time
}

// An agreement is what the two sides had when they were last merged.
type agreement struct {
	// Refs has HEAD too.
	Refs  map[string]string
	Stash []string
	// Made holds the refs and the entries of the stash that the agent has made here.
	Made map[string]bool
	// Pushed holds the branches that it has made on remotes, each after the remote's name and a space.
	Pushed map[string]bool
	// RealState and MyState are sums of each side's files about an operation in progress.
	RealState, MyState string
	// RealConfig is what the private config was given, and MyConfig the text that it had.
	RealConfig settings
	MyConfig   string
	// HooksPath is the core.hooksPath that the agent has set for itself, if it has.
	HooksPath string
	// Copies has a sum of each file that goes only from the real side to the private one.
	Copies map[string]string
	// LogStart is how much of the private log of HEAD was copied from the real one.
	LogStart int
	// Intent is set only while a merge is moving the real refs.
	Intent *gitstep.Change
}

func (m *mirror) fileName(what string) string { return what + "1-" + store.Key(m.GitDir) }

// load reads the agreement, and reports whether there is one.
func (m *mirror) load() bool {
	text := []byte(trustedTree(m.folder.home).read(m.fileName("agreed")))
	if m.agreed != nil && bytes.Equal(text, m.stored) {
		return true
	}
	// Another process of the plugin has merged since, or none ever has.
	m.agreed, m.baseIndex, m.baseIsUnsaved = newAgreement(), index{}, false
	if gob.NewDecoder(bytes.NewReader(text)).Decode(m.agreed) != nil {
		m.agreed = nil
	}
	m.stored = text
	return m.agreed != nil
}

func newAgreement() *agreement {
	return &agreement{
		Refs:   map[string]string{},
		Made:   map[string]bool{},
		Pushed: map[string]bool{},
		Copies: map[string]string{},
	}
}

func (m *mirror) save() error {
	if err := m.saveBaseIndex(); err != nil {
		return err
	}
	return m.saveAgreement()
}

// saveAgreement writes gob, since names in git need not be UTF-8.
func (m *mirror) saveAgreement() error {
	var text bytes.Buffer
	if err := gob.NewEncoder(&text).Encode(m.agreed); err != nil {
		return err
	}
	m.stored = text.Bytes()
	return trustedTree(m.folder.home).write(m.fileName("agreed"), text.String(), 0o600)
}

func (m *mirror) saveBaseIndex() error {
	if !m.baseIsUnsaved {
		return nil
	}
	err := trustedTree(m.folder.home).write(m.fileName("index"), m.baseIndex.text, 0o600)
	m.baseIsUnsaved = err != nil
	return err
}
