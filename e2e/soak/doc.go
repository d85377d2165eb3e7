// Package soak is `make soak`: several agents work on one repository while
// their hosts and plugins are killed at random. `make test` runs a short form.
//
// The seed fixes each agent's calls and kills. How they interleave is up to the machine.
package soak
