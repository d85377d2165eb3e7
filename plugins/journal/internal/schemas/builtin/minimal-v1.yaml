# With no sections declared, a chapter takes any.
schema_id: minimal
version: 1
states:
  - {id: appending, initial: true}
  - {id: closed, terminal: true}
transitions:
  - {from: appending, to: appending, on: append_section}
  - {from: appending, to: closed, on: close_chapter}
