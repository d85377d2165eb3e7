package record

import (
	"context"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/requests"
)

// unsaved is the kind of request for changing a file that there is no room to save. Its subject is the file's path.
const unsaved = "unsaved"

func waived(s *sdk.Session) []string { return requests.Granted(s, unsaved) }

// askToWaive files the request for a change that was refused, and returns what the agent is told.
func askToWaive(ctx context.Context, s *sdk.Session, shown, path string) string {
	text := shown + " (there is no room to save it, so the change was refused)"
	request := requests.Request{
		Kind: unsaved, Subject: path, Text: "change " + shown + " with no way to undo that, as there is no room to save it",
	}
	if err := requests.Ask(ctx, s, request); err != nil {
		return text + ". Free some room, or " + err.Error()
	}
	return text + ". The user has just waived that; try again"
}
