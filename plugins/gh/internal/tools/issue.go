package tools

import (
	"context"
	"strconv"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type issueListArgs struct {
	State string `json:"state" default:"open" enum:"open,closed,all" desc:"Which ones"`
	topicFilters
	listArgs
}

// An issueRow is an issue in a list.
type issueRow struct {
	Number       int
	Title, State string
	Author       user
	Labels       labels
}

func (i issueRow) PlainText() string {
	return row(strconv.Itoa(i.Number), i.Title, i.State, i.Author.Login, i.Labels.String())
}

func issueList(ctx context.Context, s *sdk.Session, args issueListArgs) (sdk.Noted, error) {
	filters := append(flag("state", args.State), args.flags()...)
	found, err := args.fetch(ctx, s, "issue", "number,title,state,author,labels,updatedAt", filters...)
	return firstItems[issueRow](found, args.Limit), err
}

type issueViewArgs struct {
	numberArgs
	Comments bool `json:"comments,omitempty" desc:"Add the conversation"`
}

// An issue holds what the text form shows of gh_issue_view's result.
type issue struct {
	issueRow
	Body, URL string
	Assignees []user
	Comments  []comment
}

func (i issue) PlainText() string {
	var text strings.Builder
	text.WriteString(field("title", i.Title) + field("state", i.State) + field("author", i.Author.Login))
	for _, assignee := range i.Assignees {
		text.WriteString(field("assignee", assignee.Login))
	}
	text.WriteString(field("labels", i.Labels.String()) + field("url", i.URL) + paragraph(i.Body))
	for _, c := range i.Comments {
		text.WriteString(c.text())
	}
	return text.String()
}

func issueView(ctx context.Context, s *sdk.Session, args issueViewArgs) (item[issue], error) {
	fields := "number,title,state,author,body,url,labels,assignees,createdAt,updatedAt"
	if args.Comments {
		fields += ",comments"
	}
	return ghcli.JSON[item[issue]](ctx, s, args.command("issue view", "--json="+fields)...)
}
