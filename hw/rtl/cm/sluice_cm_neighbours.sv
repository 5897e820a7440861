// The connection manager's use of ARP. It asks for the next hop to an address, and queues the
// answers, which come faster than the engine can show them to every QP. One that finds the queue
// full is lost. The question and `same_hop` are right a cycle after `ip`.
module sluice_cm_neighbours
  import sluice_net_pkg::*;
(
    input  logic          clk,
    input  logic          rst,
    input  ip_t           our_ip,
    input  ip_t           netmask,
    input  ip_t           gateway,  // 0: every address is on the link
    input  ip_t           ip,
    input  logic          ask,
    output arp_question_t arp_question,
    input  logic          arp_taken,
    input  arp_answer_t   arp_answer,
    output logic          m_valid,
    input  logic          m_done,
    output mac_t          m_mac,
    output logic          same_hop  // that answer is the one for `ip`
);
  localparam int DEPTH = 64;

  logic asking, remote, from_peer, from_gateway;
  ip_t sender;
  logic [$clog2(DEPTH):0] level;

  assign arp_question = '{valid: asking, ip: remote ? gateway : ip};
  assign same_hop = remote ? from_gateway : from_peer;

  sluice_fifo #(.data_t(logic [$bits(ip_t)+$bits(mac_t)-1:0]), .DEPTH(DEPTH)) answers (
      .clk, .rst, .s_valid(arp_answer.valid && !level[$clog2(DEPTH)]), .s_data({arp_answer.ip, arp_answer.mac}),
      .m_valid, .m_ready(m_done), .m_data({sender, m_mac}), .level
  );

  always_ff @(posedge clk) begin
    remote <= ((ip ^ our_ip) & netmask) != 0 && gateway != 0;
    {from_peer, from_gateway} <= {sender == ip, sender == gateway};
    asking <= (ask || asking) && !arp_taken && !rst;
  end

  logic unused;
  assign unused = ^level;
endmodule
