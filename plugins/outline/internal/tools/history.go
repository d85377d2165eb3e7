package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/lds/lds/plugins/outline/internal/book"
	"github.com/lds/lds/plugins/outline/internal/shelf"
	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
)

// millis is a time in Unix milliseconds, which the tools take as a string.
type millis string

func (m millis) parse() (int64, error) {
	ms, err := strconv.ParseInt(strings.TrimSpace(string(m)), 10, 64)
	if err != nil {
		return 0, sdk.Errorf(sdk.CodeInvalidArgument,
			"%q is not a time in Unix milliseconds, such as outline_snapshot_list shows", clip.Line(string(m), 100))
	}
	return ms, nil
}

func (m millis) or(absent int64) (int64, error) {
	if m == "" {
		return absent, nil
	}
	return m.parse()
}

type nodeHistoryArgs struct {
	inBook
	NodeID string `json:"node_id" desc:"The node. Its position such as 2-3, its UUID, or part of its title"`
}

func nodeHistory(ctx context.Context, s *sdk.Session, in nodeHistoryArgs) (string, error) {
	v, b, err := in.read(s)
	if err != nil {
		return "", err
	}
	entries, damage := v.History(ctx)
	n, err := b.Find(in.NodeID)
	if err != nil {
		n = deletedNode(entries, in.NodeID)
		if n == nil || sdk.AsError(err).Code != sdk.CodeNotFound {
			return "", err
		}
	}
	entries = slices.DeleteFunc(entries, func(e shelf.Entry) bool { return e.NodeID != n.ID })
	if len(entries) == 0 {
		return fmt.Sprintf(`No history for "%s".`, n.Title) + warning(damage), nil
	}
	var out strings.Builder
	fmt.Fprintf(&out, "# History for \"%s\" (%d entries)\n\n", book.OneLine(n.Title), len(entries))
	for i, e := range entries {
		fmt.Fprintf(&out, "%d. [%s] %s\n", i+1, book.FormatTime(e.Time.Time), e.Action)
		if e.Before != "" {
			fmt.Fprintf(&out, "   before: %s\n", e.Before)
		}
		if e.After != "" {
			fmt.Fprintf(&out, "   after: %s\n", e.After)
		}
	}
	return out.String() + warning(damage), nil
}

// deletedNode returns the node that a UUID, or its short form in the history, stood for.
func deletedNode(entries []shelf.Entry, ref string) *book.Node {
	for _, e := range slices.Backward(entries) {
		if e.NodeID == ref || book.ShortID(e.NodeID) == ref {
			return &book.Node{ID: e.NodeID, Title: lastTitle(e)}
		}
	}
	if id, err := uuid.Parse(ref); err == nil {
		return &book.Node{ID: id.String(), Title: ref}
	}
	return nil
}

func lastTitle(e shelf.Entry) string {
	var n book.Node
	_ = json.Unmarshal([]byte(cmp.Or(e.After, e.Before)), &n) // a restore holds no node
	return strings.TrimSpace(n.Title + " (deleted)")
}

type bookHistoryArgs struct {
	inBook
	Limit int    `json:"limit" default:"50" min:"0" desc:"The most entries to show; 0 is all"`
	Since millis `json:"since,omitempty" desc:"Only entries from this time on, in Unix ms"`
	Until millis `json:"until,omitempty" desc:"Only entries up to this time, in Unix ms"`
}

func bookHistory(ctx context.Context, s *sdk.Session, in bookHistoryArgs) (string, error) {
	since, sinceErr := in.Since.or(math.MinInt64)
	until, untilErr := in.Until.or(math.MaxInt64)
	v, b, err := in.read(s)
	if err := cmp.Or(sinceErr, untilErr, err); err != nil {
		return "", err
	}
	if since > until {
		return "", sdk.Errorf(sdk.CodeInvalidArgument, "since (%d) is after until (%d); swap them", since, until)
	}
	entries, damage := v.History(ctx)
	entries = slices.DeleteFunc(entries,
		func(e shelf.Entry) bool { return e.Time.UnixMilli() < since || e.Time.UnixMilli() > until })
	if len(entries) == 0 {
		return fmt.Sprintf(`No history for "%s".`, b.Title) + warning(damage), nil
	}
	slices.Reverse(entries)
	count := fmt.Sprintf("%d entries", len(entries))
	if in.Limit > 0 && in.Limit < len(entries) {
		count, entries = fmt.Sprintf("showing newest %d of %d in range", in.Limit, len(entries)), entries[:in.Limit]
	}
	snapshots, err := v.Snapshots(ctx)
	return fmt.Sprintf("# History for \"%s\" (%s)\n\n%s%s", book.OneLine(b.Title), count,
		historyRows(b, entries, snapshots), warning(cmp.Or(damage, err))), nil
}

func historyRows(b *book.Book, entries []shelf.Entry, snapshots []shelf.Snapshot) string {
	labels, places := map[int64]string{}, map[string]book.Place{}
	for _, s := range snapshots {
		labels[s.Timestamp] = s.Label
	}
	for p := range b.All() {
		places[p.ID] = p
	}
	var out strings.Builder
	for i, e := range entries {
		p, present := places[e.NodeID]
		if !present {
			p.Node = &book.Node{Title: lastTitle(e)}
		}
		fmt.Fprintf(&out, `%d. [%s] %s node=%s title="%s"`, i+1, book.FormatTime(e.Time.Time), e.Action,
			cmp.Or(p.Number, book.ShortID(e.NodeID)), book.OneLine(p.Title))
		if label := labels[e.Time.UnixMilli()]; label != "" {
			fmt.Fprintf(&out, " [snapshot: %s]", label)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
