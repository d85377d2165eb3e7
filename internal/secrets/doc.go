// Package secrets recognises secrets, for packs, the audit log and the masks in results.
//
// It knows them in two ways. [Redact] and [InFile] go by what a secret looks like. [Masks] go by the values in a
// project's own .env files. Nothing is compiled or read until it is first needed, since the host imports this package.
//
// The search for .env files goes four folders deep, covers at most 1,000 folders, and leaves out node_modules and
// the like. Any such file that a call names is read too, and in a worktree so are those of the main checkout. A
// changed file, or a new one at the top, counts from the next call, and a new one further down within two seconds.
// Lines that are commented out count. Of a URL, only the password is masked.
//
// If a program prints a value in pieces, the run's log can keep its first three characters. Where a long line is
// cut through a value, up to seven can show.
package secrets
