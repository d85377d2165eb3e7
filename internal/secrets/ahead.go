package secrets

import "time"

const (
	// searchAheadEvery is less than searchEvery, so that a call finds a search that it can rely on.
	searchAheadEvery = searchEvery * 3 / 4
	// searchAheadFor is how long after a call the next is expected.
	searchAheadFor = time.Minute
)

// SearchAhead keeps the search of root's subfolders up to date for a while, so that the next [Of] need not wait.
// It is for the host, where a call would otherwise look at up to [maxFolders] folders first.
func SearchAhead(root string) {
	if root == "" {
		return
	}
	p := projectAt(root)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.aheadUntil.IsZero() {
		time.AfterFunc(searchAheadEvery, p.searchAhead)
	}
	p.aheadUntil = time.Now().Add(searchAheadFor)
}

func (p *project) searchAhead() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().After(p.aheadUntil) {
		p.aheadUntil = time.Time{}
		return
	}
	p.folders.search()
	time.AfterFunc(searchAheadEvery, p.searchAhead)
}
