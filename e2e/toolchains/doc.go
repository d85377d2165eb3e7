// Package toolchains runs real package managers and databases in the confined shell, against mock registries and as a
// user who is not root. They take gigabytes, so only `make test-toolchains` installs them and runs these tests.
package toolchains
