// Package secrets recognises secrets, for packs, the audit log and the masks in results.
//
// It knows them in two ways. [Redact] and [InFile] go by what a secret looks like. [Masks] go by the values in a
// project's own .env files. Nothing is compiled or read until it is first needed, since the host imports this package.
package secrets
