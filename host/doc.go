// Package host receives a stream of frames from a Sluice board, straight into registered memory.
//
// [Dial] connects and lends the board a ring of slots. [Stream.Next] and [Stream.Receive] return
// the frames that it wrote there, and [Frame.Release] lends a slot again.
//
// # What blocks
//
// Dial, Next and Receive block until their context is done, and Close for at most a second. Nothing
// else does. A stream watches the board by timer even while no one is in Next, and takes all its
// time from the provider's [verbs.Clock]. Times in this package are nominal, as Clock.Slow takes them.
//
// # Goroutines
//
// All methods are safe for concurrent use. Each frame goes to one caller, and frames may be
// released in any order from any goroutine. A stream starts no goroutine of its own.
//
// # Memory
//
// A frame's bytes are the caller's, and the board does not touch them, until Release. They lie
// outside Go's heap, so a slice kept past Release shows a later frame, or faults once the stream is
// closed. Close ends the board's access, but held frames stay readable: the slots are freed when the
// stream is closed and its last frame is released. Receiving and releasing allocate nothing.
package host
