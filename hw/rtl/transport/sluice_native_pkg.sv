// The native API's five channels. docs/native-api.md describes them.
package sluice_native_pkg;
  typedef logic [7:0] qp_t;

  typedef enum logic [2:0] {
    EVENT_REQUEST,
    EVENT_ESTABLISHED,
    EVENT_CLOSED,
    EVENT_CONTESTED,
    EVENT_CREATED,
    EVENT_RESOLVED
  } event_kind_e;

  typedef struct packed {
    logic valid;
    event_kind_e kind;
    qp_t qp;
    logic [31:0] data;
    logic last;
  } event_t;

  typedef enum logic [3:0] {
    COMMAND_ACCEPT,
    COMMAND_REJECT,
    COMMAND_DISCONNECT,
    COMMAND_CREATE,
    COMMAND_CONNECT,
    COMMAND_PAIR,
    COMMAND_CONFIGURE,
    COMMAND_RESOLVE
  } command_kind_e;

  typedef struct packed {
    logic valid;
    logic [3:0] kind;
    qp_t qp;
    logic [31:0] data;
    logic last;
  } command_t;

  typedef enum logic [3:0] {
    WR_WRITE,
    WR_WRITE_IMMEDIATE,
    WR_SEND,
    WR_SEND_IMMEDIATE,
    WR_READ,
    WR_COMPARE_SWAP,
    WR_FETCH_ADD
  } wr_opcode_e;

  // With VERBS, a client of the transport may cut a message itself, and post one packet at a time.
  typedef struct packed {
    logic given;  // the request is such a packet, and its `opcode` means nothing
    logic [7:0] opcode;  // of the BTH
    logic ends;  // its message
    logic [3:0] count;  // a READ's PSNs less one. Otherwise the message's earlier packets, up to 15
    logic [47:0] extra;  // the length in a RETH, or a datagram's MAC address
  } piece_t;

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
    piece_t piece;
  } work_request_t;

  typedef struct packed {
    logic valid;
    qp_t qp;
    logic [31:0] data;
    logic [3:0] keep;
    logic first;
    logic last;
    logic has_immediate;
    logic [31:0] immediate;
  } receive_t;

  // The numbers are those of verbs.
  typedef enum logic [3:0] {
    SUCCESS = 4'd0,
    LOCAL_LENGTH_ERROR = 4'd1,
    LOCAL_OPERATION_ERROR = 4'd2,
    LOCAL_PROTECTION_ERROR = 4'd4,
    FLUSHED = 4'd5,
    BAD_RESPONSE = 4'd7,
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
