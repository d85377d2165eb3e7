package hub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lds/lds/host/internal/core/catalog"
	"github.com/lds/lds/sdk/protocol/pluginv1"
)

var (
	// toolLike matches a name with an underscore that stands as a word, and so not one in a path or in quotes.
	toolLike = regexp.MustCompile(`(?:^|[ (])([a-z]+(?:_[a-z]+)+)(?:$|[ ,;:)]|\.(?: |$))`)
	// clauseStart matches what parts two clauses or sentences.
	clauseStart = regexp.MustCompile(`[;.] `)
)

// toolNames tells the tools that an agent has from those that it lacks, under one Catalog.
type toolNames struct {
	catalog *catalog.Catalog
	// had is sorted.
	had    []string
	lacked map[string]bool
}

// toolNames asks no plugin anything. So it knows the project's tools only once the client has listed them.
func (a *Agent) toolNames(c *catalog.Catalog) toolNames {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.names.catalog == c {
		return a.names
	}
	names, policy := toolNames{catalog: c, lacked: map[string]bool{}}, a.policy(c)
	for _, tool := range slices.Concat(c.Fixed().Allowed(policy), a.listed) {
		if policy.AllowsTool(tool.Tool) {
			names.had = append(names.had, tool.GetName())
		}
	}
	slices.Sort(names.had)
	names.had = slices.Compact(names.had)
	known := slices.Collect(c.Names())
	for _, e := range c.Entries {
		known = append(known, e.Manifest.GetWithheldTools()...)
	}
	for _, name := range known {
		_, had := slices.BinarySearch(names.had, name)
		names.lacked[name] = !had
	}
	a.names = names
	return names
}

// namesLacked reports whether text names a tool that the agent lacks.
func (n toolNames) namesLacked(text string) bool {
	for strings.Contains(text, "_") {
		at := toolLike.FindStringSubmatchIndex(text)
		if at == nil {
			break
		}
		if n.lacked[text[at[2]:at[3]]] {
			return true
		}
		text = text[at[3]:]
	}
	return false
}

// withoutAdvice drops the clauses and sentences that name a tool which the agent lacks. It keeps the first,
// which says what happened, and all lines but the first, which may be a program's or a file's.
func (n toolNames) withoutAdvice(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	if !n.namesLacked(line) {
		return text
	}
	kept, from := "", 0
	for _, next := range append(clauseStart.FindAllStringIndex(line, -1), []int{len(line)}) {
		if clause := line[from:next[0]]; from == 0 || !n.namesLacked(clause) {
			kept += clause
		}
		from = next[0]
	}
	if strings.HasSuffix(line, ".") && !strings.HasSuffix(kept, ".") {
		kept += "."
	}
	return kept + text[len(line):]
}

func (n toolNames) dropAdviceIn(result *pluginv1.Result) {
	result.Note = n.withoutAdvice(result.GetNote())
	if failure := result.GetError(); failure != nil {
		failure.Message = n.withoutAdvice(failure.GetMessage())
	}
}

// Describe returns a tool's description for this agent.
func (a *Agent) Describe(tool catalog.Tool) string {
	return a.toolNames(a.hub.Catalog()).withoutAdvice(tool.GetDescription())
}
