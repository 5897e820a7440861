// Package interop tests the core and the host stack against Linux's RDMA stack. Its tests run inside
// a guest, and only through make interop. docs/interop.md says how to add one.
package interop
