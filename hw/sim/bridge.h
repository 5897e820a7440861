// The socket to Go, and the messages that wait on either side of it.
// Go sends a batch that ends in kRun. The reply is the models' messages, then kRun.
#pragma once

#include <cstdint>
#include <vector>

namespace bridge {

// The models' channels follow these, in sluice_bridge_pkg.sv.
enum Channel : uint32_t { kRun, kSetting, kClock, kFail, kChannels = 48 };

struct Header {
    uint32_t channel, length;
    uint64_t time_ns, cycle;
    uint64_t args[8];
};

struct Message : Header {
    std::vector<uint8_t> data;
};

constexpr uint64_t kNever = UINT64_MAX;

extern uint64_t now_ps;
extern uint64_t cycle;   // rising edges of the core's clock
extern uint64_t end_ps;  // of this batch; the models' messages bring it forward

void open(int socket, uint64_t seed);
// Reads a batch. Returns false once Go has gone.
bool begin_batch();
void end_batch();

// When the channel's next message is due, or kNever.
uint64_t due_ps(Channel channel);
Message take(Channel channel);
void apply_setting();

}  // namespace bridge
