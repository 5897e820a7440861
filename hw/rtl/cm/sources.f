sluice_cm_pkg.sv
sluice_cm.sv
sluice_cm_commands.sv
sluice_cm_engine.sv
sluice_cm_parser.sv
sluice_cm_writer.sv
