// Package coretest holds the tests of the RTL. Each runs the core in lockstep from a random initial
// state, with random stalls on every port. SLUICE_SEED picks another seed for them all.
package coretest
