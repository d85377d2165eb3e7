schema_id: madr
version: 1
states:
  - {id: appending, initial: true}
  - {id: closed, terminal: true}
transitions:
  - {from: appending, to: appending, on: append_section}
  - from: appending
    to: closed
    on: close_chapter
    requires:
      sections_present: [Context, Decision, Consequences]
sections:
  Context: {required: true, append_policy: append-only-chain, description: The problem and what bears on it}
  Considered Options: {description: The choices that were weighed}
  Pros and Cons: {description: What speaks for and against each}
  Decision: {required: true, append_policy: append-only-chain, description: The choice and its reason}
  Consequences: {required: true, append_policy: append-only-chain, description: What follows from it}
render:
  file_projection:
    section_order: [Context, Considered Options, Pros and Cons, Decision, Consequences]
