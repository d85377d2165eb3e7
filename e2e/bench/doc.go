// Package bench is `make bench`. Each benchmark runs once, drives the built
// binaries beside a peer, and adds the ratio to one table.
//
//	make bench BENCH=Git   only the benchmarks that match
//	make bench SCALE=10    a corpus of ten times the size
package bench
