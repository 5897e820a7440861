// The output protocol (docs/outputs.md), and what the parts of an output share.
package sluice_output_pkg;
  localparam logic [31:0] OUTPUT_MAGIC = 32'h4f43_4c53;  // "SLCO"
  localparam logic [15:0] TYPE_OFFER = 16'd4;
  localparam int OFFERS = 64;
  localparam int MOST_READS = 15;  // a QP's queue holds one more request, which returns slots

  // An offer after its header, last field first.
  typedef struct packed {
    sluice_stream_pkg::description_t description;
    logic [31:0] rkey;
    logic [63:0] address;
    logic [31:0] bytes;
  } offer_t;

  // A part of a frame that one READ fetches.
  typedef struct packed {
    logic ends_frame;
    offer_t span;
  } part_t;

  // Named after their registers.
  typedef struct packed {
    logic connected;
    logic frames_out, frames_cut, liveness_timeouts, protocol_errors;  // pulses
    logic [31:0] bytes_out;  // in this cycle
  } output_instruments_t;
endpackage
