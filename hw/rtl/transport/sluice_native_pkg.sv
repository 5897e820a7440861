// The native API's five channels. docs/native-api.md describes them.
package sluice_native_pkg;
  typedef logic [7:0] qp_t;

  typedef enum logic [2:0] {
    EVENT_REQUEST,
    EVENT_ESTABLISHED,
    EVENT_CLOSED,
    EVENT_CONTESTED
  } event_kind_e;

  typedef struct packed {
    logic valid;
    event_kind_e kind;
    qp_t qp;
    logic [31:0] data;
    logic last;
  } event_t;

  localparam logic [2:0] COMMAND_ACCEPT = 3'd0, COMMAND_REJECT = 3'd1, COMMAND_DISCONNECT = 3'd2;

  typedef struct packed {
    logic valid;
    logic [2:0] kind;
    qp_t qp;
    logic [31:0] data;
    logic last;
  } command_t;

  localparam logic [3:0] WR_WRITE = 4'd0, WR_WRITE_IMMEDIATE = 4'd1, WR_SEND = 4'd2, WR_SEND_IMMEDIATE = 4'd3;

  typedef struct packed {
    logic [3:0] opcode;
    logic [31:0] length;
    logic [63:0] address;
    logic [31:0] rkey;
    logic [31:0] immediate;
    logic [15:0] id;
    logic signaled;
    logic solicited;
    logic more;
  } work_request_t;

  typedef struct packed {
    logic valid;
    qp_t qp;
    logic [31:0] data;
    logic [3:0] keep;
    logic last;
    logic has_immediate;
    logic [31:0] immediate;
  } receive_t;

  // The numbers are those of verbs.
  typedef enum logic [3:0] {
    SUCCESS = 4'd0,
    LOCAL_OPERATION_ERROR = 4'd2,
    FLUSHED = 4'd5,
    REMOTE_INVALID_REQUEST = 4'd9,
    REMOTE_ACCESS_ERROR = 4'd10,
    REMOTE_OPERATION_ERROR = 4'd11,
    RETRY_EXCEEDED = 4'd12,
    RNR_RETRY_EXCEEDED = 4'd13
  } status_e;

  typedef struct packed {
    logic valid;
    qp_t qp;
    logic [15:0] id;
    status_e status;
  } completion_t;
endpackage
