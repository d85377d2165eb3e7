// Package e2e tests the built binaries as their users meet them.
//
// A test in Go starts from [rig.New]. One that needs only the command line is
// a script in testdata/script; script_test.go says what a script can use.
// Package bench holds the benchmarks, and demo is `make demo`.
package e2e
