package gateway

import "strings"

// These tables name the fields of GitHub's schema that have fields of their own. A query with any other is asked
// about, since from a repository's owner one can get to all that the user may read.
var (
	// contents lie in the repository that they are asked of.
	contents = strings.Fields(`answer annotations assets autoMergeRequest baseRef branchProtectionRule category
		checkRuns checkRunCountsByState checkSuite checkSuites comment commentEdge comments commit commits compare
		contactLinks contexts context associatedPullRequests discussion discussionCategories discussions entries files
		fundingLinks headRef history issue issueComment issueOrPullRequest issues issueTemplates issueType issueTypes
		label labelable labels languages latestOpinionatedReviews latestRelease latestReviews licenseInfo codeOfConduct
		mergeCommit mergeQueueEntry milestone milestones object originalCommit parents potentialMergeCommit
		primaryLanguage projects pullRequest pullRequestReview pullRequestReviewComment pullRequests pullRequestTemplates
		reaction reactionGroups reactions ref refs release releaseAssets releases replies replyTo repositoryTopics
		reviewEdge reviewRequests reviews reviewThreads signature statusCheckRollup statusContextCountsByState steps
		subIssuesSummary subject assignable tagCommit target thread timelineItems topic tree workflow workflowRun`)

	// references lead out of it. Only their plain values may be read, and those of further references.
	references = strings.Fields(`actor app assignedActors assignee assignees assignableUsers author authors
		baseRepository blockedBy blocking closedByPullRequestsReferences closingIssuesReferences column committer
		creator defaultBranchRef editor enabledBy fieldValueByName headRepository headRepositoryOwner mentionableUsers
		mergedBy organization owner parent participants project projectCards projectItems projectsV2
		reactors repository requestedReviewer resolvedBy reviewer source stargazers subIssues suggestedActors
		suggestedReviewerActors collaborators team teams templateRepository user users watchers`)

	// listParts are the fields of any list.
	listParts = strings.Fields(`edges node nodes pageInfo`)
)

// postMutations write or edit a comment, an issue, a pull request or a review.
var postMutations = strings.Fields(`addAssigneesToAssignable addComment addDiscussionComment addLabelsToLabelable
	addPullRequestReview addPullRequestReviewComment addPullRequestReviewThread addPullRequestReviewThreadReply
	addReaction closeIssue closePullRequest convertPullRequestToDraft createIssue createPullRequest
	markPullRequestReadyForReview removeAssigneesFromAssignable removeLabelsFromLabelable removeReaction reopenIssue
	reopenPullRequest replaceActorsForAssignable requestReviews requestReviewsByLogin resolveReviewThread
	submitPullRequestReview unresolveReviewThread updateIssue updateIssueComment updatePullRequest
	updatePullRequestReview updatePullRequestReviewComment`)
