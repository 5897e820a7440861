// What the parts of an output stream share.
package sluice_output_pkg;
  // Named after their registers.
  typedef struct packed {
    logic connected;
    logic frames_out, frames_cut, liveness_timeouts, protocol_errors;  // pulses
    logic [31:0] bytes_out;  // in this cycle
  } output_instruments_t;
endpackage
