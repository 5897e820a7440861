// The UDP control protocol (docs/control.md).
package sluice_control_pkg;
  localparam logic [31:0] CONTROL_MAGIC = 32'h4343_4c53;  // "SLCC"
  localparam logic [7:0] CONTROL_VERSION = 8'd1;
  localparam logic [7:0] OPERATION_READ = 8'd1, OPERATION_WRITE = 8'd2, OPERATION_REPLY = 8'h80;
  localparam int CONTROL_HEADER_WORDS = 8;  // UDP's, and our own

  typedef enum logic [3:0] {
    DONE,
    ACCESS_FAILED,
    UNKNOWN_VERSION,
    MALFORMED,
    READ_ONLY,
    NOT_ALLOWED,
    OWNED,
    CONFLICT,
    FORGOTTEN
  } outcome_e;

  typedef struct packed {
    sluice_net_pkg::mac_t mac;
    sluice_net_pkg::ip_t ip;
    logic [15:0] port;
    logic [11:0] vlan;
    logic broadcast;
    logic [7:0] operation;
    logic [31:0] id;
    logic [15:0] sequence_number;
    logic [8:0] words;  // after the header
    logic known_version;
    logic malformed;
    logic allowed;
    logic trespasses;  // it would write what another host owns
  } datagram_t;
endpackage
