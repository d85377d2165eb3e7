schema_id: journal-mcp-canonical
version: 1
states:
  - {id: open, initial: true}
  - {id: appending}
  - {id: closed, terminal: true}
transitions:
  - {from: open, to: appending, on: append_section}
  - {from: appending, to: appending, on: append_section}
  - {from: appending, to: appending, on: append_progress}
  - from: appending
    to: closed
    on: close_chapter
    requires:
      sections_present: [Verified, Done, Decided, Not Done, Issues touched]
      sections_non_empty: [Verified, Done, Decided]
sections:
  Verified: {required: true, evidence_required: true, append_policy: append-only-chain, description: What was checked and what came of it}
  Done: {required: true, append_policy: append-only-chain, description: Changes and commits}
  Decided:
    required: true
    append_policy: append-only-chain
    description: Decisions with their reasons
    hooks:
      - on_append: {type: keyword_detect, response: warn_carryover, patterns: [次 session, 持ち越し, 次回, next session]}
  Not Done: {required: true, append_policy: append-only-chain, description: Work that is left}
  Issues touched: {required: true, append_policy: append-only-chain, description: The ids of issues}
  Cleanup pending: {description: Tidying that is left to a person}
  Rejected paths: {description: Attempts that were given up}
  Progress: {append_policy: append-only-log, description: A line for each step}
  Notes: {description: Tips for whoever comes next}
render:
  file_projection:
    chapter_header: "## {date} — {name}"
    section_header: "### {section_name}"
    section_order: [Verified, Done, Decided, Not Done, Issues touched, Cleanup pending, Rejected paths, Progress, Notes]
