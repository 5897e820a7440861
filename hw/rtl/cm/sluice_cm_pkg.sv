// The InfiniBand connection manager's messages, as far as its passive side needs them.
package sluice_cm_pkg;
  localparam logic [31:0] CM_QKEY = 32'h8001_0000;
  localparam logic [31:0] CM_MAD = 32'h0107_0203;  // base version, class, class version, method
  localparam logic [12:0] CM_ATTRIBUTES = 13'h0002;  // a message's attribute is this, then its kind

  typedef enum logic [2:0] {REQ, MRA, REJ, REP, RTU, DREQ, DREP} message_e;

  // Words of the payload, which opens with the datagram header.
  localparam int WORD_MAD = 2, WORD_TRANSACTION = 4, WORD_ATTRIBUTE = 6, WORD_BODY = 8, WORDS = 66;

  typedef enum logic [4:0] {
    NO_REASON = 5'd0,
    REASON_NO_QP = 5'd1,
    REASON_NO_RESOURCES = 5'd3,
    REASON_SERVICE = 5'd8,
    REASON_TRANSPORT = 5'd9,
    REASON_NOT_ALLOWED = 5'd12,  // "invalid GID"
    REASON_MTU = 5'd26,
    REASON_CONSUMER = 5'd28
  } reason_e;

  // How long a client may take to answer a request, as a CM timeout code: 69 s.
  localparam logic [4:0] ANSWER_TIMEOUT = 5'd24;

  // Where a message goes, and how the other end knows it.
  typedef struct packed {
    sluice_net_pkg::mac_t mac;
    sluice_net_pkg::ip_t ip;
    logic [63:0] transaction;
    logic [31:0] peer_id;
    logic [31:0] own_id;  // a connection's ends in its QP number
  } envelope_t;

  typedef struct packed {
    message_e kind;
    envelope_t envelope;
    logic [23:0] third_word;  // its top: a DREQ's QP number, or an MRA's timeout
    // The rest is a REQ's.
    reason_e refusal;
    sluice_native_pkg::qp_t qp;
    sluice_roce_pkg::qpn_t peer_qpn;
    sluice_roce_pkg::psn_t psn;
    logic [4:0] cm_timeout;
    logic [3:0] cm_retries;
    logic [3:0] mtu_mask;
    logic [5:0] dscp;
    logic [4:0] ack_timeout;
    logic [2:0] retries;
    logic [2:0] rnr_retries;
  } received_t;

  typedef struct packed {
    message_e kind;
    envelope_t envelope;
    reason_e reason;
    logic with_private_data;
    sluice_roce_pkg::qpn_t peer_qpn;
    sluice_roce_pkg::psn_t psn;
  } outgoing_t;

  // The attributes of the last messages, and the reason in the last REJ sent.
  typedef struct packed {
    logic [4:0] received;
    logic [4:0] sent;
    logic [4:0] reason;
  } cm_history_t;

  // Pulses, named after their counters.
  typedef struct packed {
    logic requests, rejects, connects, disconnects, retries, dropped;
  } cm_counts_t;
endpackage
