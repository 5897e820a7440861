// Leaves Verilator's coverage counters in a file of their own, in the folder $SLUICE_COVERAGE.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "Vsim__Dpi.h"
#include "verilated_cov.h"

void counters_clear() { Verilated::threadContextp()->coveragep()->zero(); }

void counters_write() {
    const char* folder = getenv("SLUICE_COVERAGE");
    if (!folder) return;
    // It is named .dat only once it is whole.
    std::string name = std::string(folder) + "/XXXXXX";
    const int file = mkstemp(&name[0]);
    if (file >= 0) {
        close(file);
        Verilated::threadContextp()->coveragep()->write(name.c_str());
        if (rename(name.c_str(), (name + ".dat").c_str()) == 0) return;
    }
    perror(("cannot write to SLUICE_COVERAGE=" + std::string(folder)).c_str());
    exit(1);
}
