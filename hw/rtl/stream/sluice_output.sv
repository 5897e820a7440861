// One output port, as a client of the verbs layer. It takes no connections yet.
module sluice_output
  import sluice_native_pkg::*;
  import sluice_verbs_pkg::*;
#(
    parameter int OUTPUT     = 0,
    parameter int OUTPUTS    = 1,
    parameter int QP         = 68,
    parameter int PORT       = 18700,
    parameter int DATA_W     = 512,
    parameter int OUTPUT_W   = 512,
    parameter int FIFO_BYTES = 131072
) (
    input  logic                            output_clk,
    output logic                            output_valid,
    input  logic                            output_ready,
    output logic [OUTPUT_W-1:0]             output_data,
    output logic [OUTPUT_W/8-1:0]           output_keep,
    output logic                            output_last,
    output logic                            output_error,
    output sluice_stream_pkg::description_t output_description,
    output logic                            output_connected,
    input  logic                            clk,
    input  logic                            rst,
    input  logic                            tick,
    input  logic [19:0]                     liveness_ticks,
    input  logic [63:0]                     serial_number,
    output sluice_output_pkg::output_instruments_t instruments,
    // The native API.
    output logic                            listen,
    output logic                            busy,  // with the last connection
    input  event_t                          notice,
    output command_t                        command,
    input  logic                            command_ready,
    input  logic                            heard,
    output work_t                           work,
    input  logic                            work_ready,
    input  completion_t                     completion,
    input  delivery_t                       delivery,  // valid for one cycle a beat
    input  logic [DATA_W-1:0]               delivery_data
);
  logic unused;
  assign unused = ^{output_clk, output_ready, clk, rst, tick, liveness_ticks, serial_number, notice, command_ready, heard, work_ready,
                    completion, delivery, delivery_data, OUTPUT, OUTPUTS, QP, PORT, FIFO_BYTES};
  assign {output_valid, output_data, output_keep, output_last, output_error, output_description, output_connected} = '0;
  assign {instruments, listen, busy, command, work} = '0;
endmodule
