// Package realclients runs the real Claude Code, Codex and Gemini CLI on lds, after `lds setup`.
// Only the model is a stand-in: a server on loopback that follows a script.
//
// `make test-clients` downloads the clients, and runs these tests in a network namespace that has only loopback.
package realclients
