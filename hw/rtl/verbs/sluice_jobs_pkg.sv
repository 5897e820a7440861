// What the parts of the verbs layer hand to each other. sluice_verbs shows where each goes.
package sluice_jobs_pkg;
  import sluice_roce_pkg::*;
  import sluice_native_pkg::*;
  import sluice_verbs_pkg::*;

  localparam int QUEUE_DEPTH = sluice_transport_pkg::MAX_READS;
  localparam int READ_PACKETS = 16;  // the most in the response to one READ request of ours
  localparam int OUTBOX_PACKETS = 8;
  localparam int OUTCOMES = 16;  // packets between their verdict and memory's answer

  typedef logic [12:0] bytes_t;  // in one packet
  typedef logic [15:0] position_t;  // of a byte in the inbox

  // A packet that has passed its ICRC.
  typedef struct packed {
    sluice_net_pkg::mac_t mac;
    sluice_net_pkg::ip_t ip;
    logic marked;
    logic [7:0] opcode;
    logic solicited;
    logic [1:0] pad;
    qpn_t qpn;
    logic ack_request;
    psn_t psn;
    logic [223:0] extension;  // what follows the BTH, first byte highest
    logic [10:0] words;  // of the IP packet
    position_t ip_header;
    position_t next;  // the following frame
  } packet_t;

  // What the receiving side keeps of a QP's path.
  typedef struct packed {
    sluice_net_pkg::ip_t ip;
    qpn_t qpn;
    psn_t expected_psn;
    logic [3:0] mtu_mask;
    sluice_transport_pkg::transport_e transport;
    logic serves_reads;
    logic [4:0] rnr_code;
    logic [7:0] domain;
    logic [31:0] qkey;
  } peer_t;

  typedef struct packed {
    address_t address;
    logic [31:0] length;
    logic [15:0] id;
  } posted_t;

  // A work request in its QP's queue. An atomic has its operand in `length` and `immediate`.
  typedef struct packed {
    logic [2:0] opcode;
    logic bad;
    logic streamed;  // it has payload on the stream
    logic [31:0] length;
    logic [31:0] immediate;
    address_t address;
    logic [31:0] rkey;
    logic [15:0] id;
    logic signaled;
    logic solicited;
    logic fence;
    logic memory;
    address_t local_address;
    logic [63:0] compare;
  } queued_t;

  typedef struct packed {
    logic [31:0] offset;
    logic [3:0] packets;  // stops at 15
  } progress_t;

  // A READ request or an atomic that waits for its response.
  typedef struct packed {
    psn_t psn;
    logic [3:0] span;  // PSNs beyond the first
    bytes_t last_bytes;
    logic atomic;
    logic memory;
    address_t address;
    logic first;  // these two of its work request
    logic last;
  } awaited_t;

  // A peer's access to memory. The check gives a pass, which holds until the region changes.
  typedef struct packed {
    logic [31:0] key;
    logic [7:0] domain;
    access_t needs;
    address_t address;
    logic [31:0] length;
  } claim_t;

  typedef struct packed {
    logic [19:0] stamp;
    logic [11:0] entry;
  } pass_t;

  typedef enum logic [3:0] {
    NOTHING,
    // For a request.
    ANSWER,        // with an ACK, or a NAK that asks for it again
    ANSWER_AGAIN,  // a duplicate
    SERVE,         // a READ
    SWAP,
    ADD,
    RECALL,        // a duplicate atomic's result
    REFUSE,        // and fail the QP with `status`
    // For an ACK or a response.
    PASS_ON,       // the ACK or NAK, to the requester
    MAKE_NAK,      // that it implies, or a fatal one with `status`
    PART,          // of a READ's result
    RESULT         // the end of one
  } action_e;

  // What is left to do about a packet once its bytes are in place.
  typedef struct packed {
    action_e action;
    qp_t qp;
    logic marked;
    logic reliable;
    logic replace;  // it is a duplicate of one whose response may still be queued
    psn_t psn;
    logic [3:0] span;
    logic [6:0] syndrome;
    logic [23:0] msn;
    status_e status;
    // A READ has its address, length and pass here, and an atomic its operand and then what to compare with.
    // A receive has its source's IP address and QP, its length and its immediate.
    logic [63:0] value;
    logic [31:0] length;
    logic [31:0] word;
    logic fills;    // a posted buffer
    logic arrives;  // a receive completes, with `status`
    logic [15:0] id;
    logic written;
    logic solicited;
    logic has_immediate;
    sluice_net_pkg::mac_t mac;
  } outcome_t;

  typedef enum logic [1:0] {NOWHERE, TO_MEMORY, TO_STREAM} sink_e;

  // A verdict on a packet: where its payload goes, and what follows.
  typedef struct packed {
    sink_e sink;
    address_t address;
    logic inline_value;  // the payload is outcome.value
    logic read;  // these three for the stream
    logic first;
    logic last;
    outcome_t outcome;
  } job_t;

  // A job with its packet's place in the inbox.
  typedef struct packed {
    logic counts;  // it has an outcome
    logic frees;   // it has a frame
    bytes_t bytes;
    position_t payload;
    position_t next;
    job_t job;
  } order_t;

  typedef enum logic [1:0] {READ_DATA, ATOMIC_RESULT, FATAL_NAK} response_e;

  // An entry of a QP's queue of responses.
  typedef struct packed {
    response_e kind;
    psn_t psn;
    logic [23:0] msn;
    logic [63:0] value;  // a READ's address in memory, or an atomic's result
    logic [31:0] length;
    pass_t pass;
    status_e status;
    logic silent;  // UC and UD fail with no NAK
  } reply_entry_t;

  typedef enum logic [1:0] {NO_PAYLOAD, FROM_MEMORY, FROM_STREAM, FROM_FIELDS} source_e;

  // A packet to send, and where its payload is. FROM_FIELDS takes it from `address`, request.piece.extra[31:0]
  // and request.immediate, in that order and first byte highest.
  typedef struct packed {
    source_e source;
    address_t address;
    qp_t qp;
    psn_t psn;  // of a response
    status_e fault;
    logic silent;
    work_request_t request;
  } fetch_t;

  function automatic logic exceeds_2_gib(logic [31:0] length);
    return length[31] && length[30:0] != 0;
  endfunction

  function automatic bytes_t mtu_bytes(logic [3:0] mtu_mask);
    return {5'(mtu_mask) + 1'b1, 8'd0};
  endfunction

  // How many whole packets that many pages of 256 bytes make.
  function automatic logic [23:0] in_packets(logic [23:0] pages, logic [3:0] mtu_mask);
    return mtu_mask[3] ? pages >> 4 : mtu_mask[2] ? pages >> 3 : mtu_mask[1] ? pages >> 2 : mtu_mask[0] ? pages >> 1 : pages;
  endfunction

  function automatic logic [63:0] reverse_bytes(logic [63:0] value);
    return {sluice_net_pkg::swap_bytes(value[31:0]), sluice_net_pkg::swap_bytes(value[63:32])};
  endfunction
endpackage
