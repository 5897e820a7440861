// Writes out the Ethernet, VLAN, IPv4 and UDP headers of a frame, followed by its transport header.
// `header` is right once `frame` has been steady for two cycles, which the IP checksum takes.
module sluice_header
  import sluice_net_pkg::*;
(
    input  logic         clk,
    input  identity_t    identity,
    input  logic [2:0]   pcp,
    input  frame_t       frame,
    output logic [639:0] header     // first byte highest
);
  // ID 0 with DF set is what a plain UDP socket sends, and assumes when it checks an ICRC.
  localparam logic [15:0] ID = 16'd0, DONT_FRAGMENT = 16'h4000;
  localparam logic [7:0] VERSION_AND_SIZE = 8'h45, TTL = 8'd64;

  logic [7:0] protocol;
  logic [17:0] own_sum, peer_sum;
  logic [18:0] class_sum;
  logic [19:0] sum;
  logic [495:0] packet;

  assign protocol = frame.kind == FRAME_ICMP ? PROTOCOL_ICMP : PROTOCOL_UDP;

  always_ff @(posedge clk) begin
    own_sum <= 18'(identity.ip[31:16]) + 18'(identity.ip[15:0]) + 18'(ID) + 18'(DONT_FRAGMENT);
    class_sum <= 19'(own_sum) + 19'({VERSION_AND_SIZE, frame.tos}) + 19'({TTL, protocol});
    peer_sum <= 18'(frame.ip[31:16]) + 18'(frame.ip[15:0]) + 18'(frame.packet_bytes);
    sum <= 20'(class_sum) + 20'(peer_sum);
  end

  assign packet = {
    frame.kind == FRAME_ARP ? ETHERTYPE_ARP : ETHERTYPE_IPV4,
    VERSION_AND_SIZE, frame.tos, 16'(frame.packet_bytes), ID, DONT_FRAGMENT, TTL, protocol, ~fold(sum),
    identity.ip, frame.ip,
    frame.source_port, ROCE_PORT, 16'(length_t'(frame.packet_bytes - length_t'(IP_BYTES))), 16'd0,
    frame.transport
  };
  assign header = {
    frame.mac, identity.mac,
    identity.vlan != 0 ? {ETHERTYPE_VLAN, pcp, 1'b0, identity.vlan, packet} : {packet, 32'd0}, 16'd0
  };

  logic unused;
  assign unused = ^{frame.narrow, frame.header_words, frame.payload_bytes};
endmodule
