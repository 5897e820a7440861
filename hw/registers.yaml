# The core's registers and counters. `make generate` turns this file into the RTL's structs and
# decoder, the Go package internal/regs, and docs/registers.md.
#
# An address follows from the place in a list, and is a promise to every host ever built.
# So add a line at the END of its list, and never remove, reorder or widen one past 32 bits.
# A new block or parameter also needs its ports or parameter in sluice_control.sv.
#
#   name     also the member of the block's settings_t, status_t or counts_t
#   doc      one line for the manual
#   bits     1 to 64, by default 32. A register of more than 32 takes two words
#   value    a constant's value, or a setting's after reset, by default 0. It may use the
#            parameters below, and n for the index of a repeated block
#   fields   names for parts of the value, from bit 0 up
#   private  a setting that the logic does not see
#   amount   a counter that adds a 32-bit amount each cycle, not a pulse

parameters: [CLK_HZ, DATA_W, STREAMS, USER_QPS, BUFFER_BYTES, SENSOR_FIFO_BYTES, LOANS, BASE_PORT, FRAME_BYTES, PATTERN]

blocks:
  - name: global
    base: 0x0000
    size: 0x1000
    doc: The whole core.

    constants:
      - {name: magic, value: 0x45434c53, doc: '"SLCE", with the S in the lowest byte'}
      - {name: version, value: 0x00010000, fields: [{name: minor, bits: 16}, {name: major, bits: 16}], doc: "Version of this map. A new major version is incompatible"}
      - {name: clk_hz, value: CLK_HZ, doc: "Frequency of the core's clock"}
      - {name: data_w, value: DATA_W, doc: "Width of the MAC and the payload, in bits"}
      - {name: streams, value: STREAMS, doc: "Sensor ports"}
      - {name: user_qps, value: USER_QPS, doc: "Queue pairs of the native API"}
      - {name: buffer_bytes, value: BUFFER_BYTES, doc: "Size of the send buffer"}
      - {name: sensor_fifo_bytes, value: SENSOR_FIFO_BYTES, doc: "Size of each sensor's FIFO"}
      - {name: loans, value: LOANS, doc: "Slots that a host can lend to a stream"}
      - {name: base_port, value: BASE_PORT, doc: "CM port of stream 0"}

    settings:
      - {name: scratch, private: true, doc: "Has no effect. Use it to test the bus"}
      - {name: pcp, bits: 3, doc: "VLAN priority, and the pause bit that the core obeys"}
      - {name: liveness_ticks, bits: 20, value: 61035, doc: "Silence after which a stream drops its host, in ticks of 65.536 µs. 61035 is 4 s"}

    status:
      - {name: mac_address, bits: 48, doc: "As written: 02:00:c6:12:00:02 is 0x0200c6120002"}
      - {name: ip_address, doc: "As written: 198.18.0.2 is 0xc6120002"}
      - {name: netmask, doc: "The netmask port"}
      - {name: gateway, doc: "The gateway port"}
      - {name: vlan_id, bits: 12, doc: "The VLAN, or 0 for none"}
      - {name: serial_number, bits: 64, doc: "The board's serial number"}
      - {name: link_up, bits: 1, doc: "The MAC reports a link"}
      - {name: paused, bits: 1, doc: "The MAC asks the core to pause"}
      - {name: error_status, bits: 8, doc: "Completion status of the latest transport error"}
      - {name: error_qp, bits: 8, doc: "Index of the QP that had that error, streams first"}
      - {name: error_psn, bits: 24, doc: "That QP's oldest unacknowledged PSN"}

    counters:
      - {name: rx_frames, doc: "Ethernet frames received"}
      - {name: rx_roce, doc: "RoCE packets for the core whose ICRC passed"}
      - {name: rx_drop_mac, doc: "Dropped: the MAC flagged the frame as bad"}
      - {name: rx_drop_overflow, doc: "Dropped: no room to receive the frame"}
      - {name: rx_drop_truncated, doc: "Dropped: shorter than its headers say"}
      - {name: rx_drop_vlan, doc: "Dropped: another VLAN"}
      - {name: rx_drop_address, doc: "Dropped: not the core's MAC or IP address"}
      - {name: rx_drop_protocol, doc: "Dropped: a protocol that the core does not speak"}
      - {name: rx_drop_checksum, doc: "Dropped: bad IP header checksum"}
      - {name: rx_drop_icrc, doc: "Dropped: bad ICRC"}
      - {name: rx_drop_header, doc: "Dropped: bad BTH version, partition key or length"}
      - {name: rx_drop_opcode, doc: "Dropped: a RoCE opcode that the core has no use for"}
      - {name: rx_drop_arp, doc: "Dropped: ARP that is not a request for the core's address"}
      - {name: rx_drop_icmp, doc: "Dropped: ICMP with a bad checksum, or not an echo request"}
      - {name: rx_drop_qp, doc: "Dropped: a request for no open QP, or not from its peer"}
      - {name: rx_drop_mad, doc: "Dropped: not a CM message for a known connection"}
      - {name: rx_drop_ack_qp, doc: "Dropped: an ACK for no open QP, or not from its peer"}
      - {name: rx_drop_ack_psn, doc: "Dropped: an ACK or NAK for an old or unsent PSN, or with a reserved syndrome"}
      - {name: rx_drop_ack_overflow, doc: "Dropped: no room to queue the ACK"}
      - {name: rx_acks, doc: "ACKs received"}
      - {name: rx_naks, doc: "NAKs received"}
      - {name: rx_rnr_naks, doc: "RNR NAKs received"}
      - {name: rx_sends, doc: "SENDs received"}
      - {name: rx_duplicates, doc: "Requests received again"}
      - {name: rx_out_of_order, doc: "Requests received ahead of the expected PSN"}
      - {name: tx_frames, doc: "Ethernet frames sent"}
      - {name: tx_bytes, amount: true, doc: "Bytes in those frames"}
      - {name: tx_packets, doc: "Request packets sent, replays too"}
      - {name: tx_replays, doc: "Request packets sent again"}
      - {name: tx_naks, doc: "NAKs sent"}
      - {name: tx_rnr_naks, doc: "RNR NAKs sent"}
      - {name: timeouts, doc: "Expiries of a retransmit timer"}
      - {name: arp_replies, doc: "ARP replies sent"}
      - {name: ping_replies, doc: "Echo replies sent"}
      - {name: cm_requests, doc: "Connection requests received"}
      - {name: cm_rejects, doc: "Connection requests refused"}
      - {name: cm_connects, doc: "Connections established"}
      - {name: cm_disconnects, doc: "Connections ended"}
      - {name: cm_retries, doc: "CM messages sent again"}
      - {name: qp_errors, doc: "Transport errors that stopped a QP"}

  - name: stream
    base: 0x2000
    size: 0x400
    repeat: STREAMS
    most: 8
    doc: |-
      One for each sensor port. Every frame is accounted for:

          frames_in = frames_delivered + frames_truncated + frames_overflowed + frames_errored
                    + frames_lost + dropped_no_host + dropped_no_slot + dropped_overflow
                    + the frames in flight

    settings:
      - {name: pattern, bits: 1, value: "PATTERN[n]", doc: "Send the test pattern in place of the sensor's data"}
      - {name: frame_bytes, value: FRAME_BYTES, doc: "The frame size that the host is told to expect, and the pattern's"}
      - {name: pattern_width, bits: 16, value: 1920, doc: "Width in the pattern's frame records"}
      - {name: pattern_height, bits: 16, value: 1080, doc: "Height in the pattern's frame records"}

    status:
      - {name: connected, bits: 1, doc: "A host owns the stream"}
      - {name: epoch, doc: "The number that the host chose for the connection"}
      - {name: loans, bits: 16, doc: "Unused loans held"}

    counters:
      - {name: frames_in, amount: true, doc: "Frames from the source"}
      - {name: bytes_in, amount: true, doc: "Bytes from the source"}
      - {name: frames_delivered, doc: "Frames delivered whole, with the record acknowledged"}
      - {name: frames_truncated, doc: "Frames delivered with the truncated flag"}
      - {name: frames_overflowed, doc: "Frames delivered with the overflow flag"}
      - {name: frames_errored, doc: "Frames delivered with the sensor error flag"}
      - {name: frames_lost, doc: "Frames whose connection ended before they were delivered"}
      - {name: dropped_no_host, doc: "Frames dropped whole: no host"}
      - {name: dropped_no_slot, doc: "Frames dropped whole: no loan"}
      - {name: dropped_overflow, amount: true, doc: "Frames dropped whole: the sensor's FIFO was full"}
      - {name: probes, doc: "Empty WRITEs sent to see whether the host is alive"}
      - {name: liveness_timeouts, doc: "Hosts dropped for their silence"}
      - {name: protocol_errors, doc: "Hosts dropped for breaking the stream protocol"}
