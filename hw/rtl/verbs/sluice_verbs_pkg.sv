// What the verbs layer adds to the native API. docs/native-api.md describes it.
// Each `qp` here is the core's index, which counts the streams' QPs first.
package sluice_verbs_pkg;
  typedef logic [63:0] address_t;

  typedef struct packed {
    logic valid;
    sluice_native_pkg::qp_t qp;
    logic [3:0] opcode;
    logic [31:0] length;
    address_t address;
    logic [31:0] rkey;
    logic [31:0] immediate;
    logic [15:0] id;
    logic signaled;
    logic solicited;
    logic fence;
    logic memory;  // the local bytes are at local_address, and not on a stream
    address_t local_address;
    logic [63:0] compare;
    logic [63:0] swap;
  } work_t;

  // A posted receive.
  typedef struct packed {
    logic valid;
    sluice_native_pkg::qp_t qp;
    address_t address;
    logic [31:0] length;
    logic [15:0] id;
  } buffer_t;

  // Its completion.
  typedef struct packed {
    logic valid;
    sluice_native_pkg::qp_t qp;
    logic [15:0] id;
    sluice_native_pkg::status_e status;
    logic written;  // by a WRITE with immediate
    logic solicited;
    logic [31:0] length;
    logic has_immediate;
    logic [31:0] immediate;
    sluice_roce_pkg::qpn_t source_qp;
    sluice_net_pkg::ip_t source_ip;
    sluice_net_pkg::mac_t source_mac;
  } arrival_t;

  // Travels beside each beat of the receive stream.
  typedef struct packed {
    logic valid;
    sluice_native_pkg::qp_t qp;
    logic read;  // the result of a READ or an atomic, else a SEND
    logic first;
    logic last;
    logic [6:0] bytes;
    logic has_immediate;
    logic [31:0] immediate;
  } delivery_t;

  typedef struct packed {
    logic atomic;
    logic read;
    logic write;
  } access_t;

  typedef struct packed {
    logic valid;
    logic [31:0] key;  // its low bits choose the entry
    logic [7:0] domain;
    access_t access;  // none removes the region
    address_t start;  // as peers name it
    logic [63:0] length;
    address_t address;  // of its first byte in memory
  } region_t;

  // One address channel of the AXI4 master.
  typedef struct packed {
    logic valid;
    address_t address;
    logic [7:0] length;
  } burst_t;

  // Pulses, named after their counters.
  typedef struct packed {
    logic rx_writes, rx_reads, rx_atomics, rx_responses, rx_drop_response, rx_drop_unreliable;
    logic tx_responses, access_errors, memory_errors;
  } verbs_counts_t;

  // A burst stays within a block of 2 to this power of bytes.
  function automatic int burst_bits(int data_w);
    return data_w < 128 ? 11 : 12;
  endfunction
endpackage
