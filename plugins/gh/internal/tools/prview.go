package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/lds/lds/plugins/gh/internal/ghcli"
	"github.com/lds/lds/sdk"
)

type prViewArgs struct {
	numberArgs
	Comments bool `json:"comments,omitempty" desc:"Add the conversation"`
	Reviews  bool `json:"reviews,omitempty" desc:"Add reviews and line comments"`
	Checks   bool `json:"checks,omitempty" desc:"Add the results of its CI checks"`
}

// A pullRequest holds what the text form shows of gh_pr_view's result.
type pullRequest struct {
	prRow
	Body, BaseRefName, URL    string
	Mergeable, ReviewDecision string
	Labels                    labels
	Comments, Reviews         []comment
	ReviewComments            []struct {
		Author, Path, Body string
		Line               int
	}
	Checks                           items[check]
	ReviewCommentsError, ChecksError string
}

func (p pullRequest) PlainText() string {
	var text strings.Builder
	text.WriteString(field("title", p.Title) + field("state", p.state()) + field("author", p.Author.Login))
	text.WriteString(field("branch", p.HeadRefName+" -> "+p.BaseRefName) + field("labels", p.Labels.String()))
	text.WriteString(field("mergeable", p.Mergeable) + field("review", p.ReviewDecision) + field("url", p.URL))
	text.WriteString(field("checks could not be read", p.ChecksError))
	text.WriteString(field("line comments could not be read", p.ReviewCommentsError))
	if len(p.Checks) > 0 {
		text.WriteString("checks:\n" + p.Checks.PlainText())
	}
	text.WriteString(paragraph(p.Body))
	for _, c := range append(p.Comments, p.Reviews...) {
		text.WriteString(c.text())
	}
	for _, c := range p.ReviewComments {
		text.WriteString(post(row(c.Author, fmt.Sprintf("%s:%d", c.Path, c.Line)), c.Body))
	}
	return text.String()
}

// prFields are the fields of gh's JSON, to which more can be added.
type prFields map[string]json.RawMessage

// add sets a list, or its name with "Error" to why it could not be read. The rest is of use without it.
func (f prFields) add(name string, list []json.RawMessage, err error) {
	if err != nil {
		f[name+"Error"], _ = sdk.Marshal(err.Error())
		return
	}
	f[name], _ = sdk.Marshal(list)
}

func prView(ctx context.Context, s *sdk.Session, args prViewArgs) (result item[pullRequest], err error) {
	fields := "number,title,state,author,body,baseRefName,headRefName,url,headRefOid,isDraft,labels,mergeable," +
		"reviewDecision,createdAt,updatedAt"
	if args.Comments {
		fields += ",comments"
	}
	if args.Reviews {
		fields += ",reviews"
	}
	pr := prFields{}
	if err := ghcli.Decode(ctx, s, &pr, args.command("pr view", "--json="+fields)...); err != nil {
		return result, err
	}
	if args.Reviews {
		comments, err := lineComments(ctx, s, pr["url"], args.Number)
		pr.add("reviewComments", comments, err)
	}
	if args.Checks {
		checks, err := prChecks(ctx, s, args.numberArgs)
		pr.add("checks", checks, err)
	}
	result.RawMessage, err = sdk.Marshal(pr)
	return result, err
}

// lineComments returns the comments that reviewers left on lines of the diff,
// which `gh pr view` lacks. The pull request's own URL says where to ask.
func lineComments(ctx context.Context, s *sdk.Session, prURL json.RawMessage, number int) ([]json.RawMessage, error) {
	var address string
	_ = json.Unmarshal(prURL, &address) // anything else fails the next check
	repo, err := ghcli.RepositoryOf(address)
	if err != nil {
		return nil, err
	}
	listing := ghcli.Listing{
		Path:  fmt.Sprintf("pulls/%d/comments", number),
		Items: "map({id, inReplyTo: .in_reply_to_id, author: .user.login, path, line: (.line // .original_line), body})",
	}
	return repo.List(ctx, s, listing, math.MaxInt)
}
