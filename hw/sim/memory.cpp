// The bytes behind sluice_memory_model: a file that Go has mapped too.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "svdpi.h"

namespace {

constexpr int kFile = 4;

uint8_t* map() {
    void* bytes = mmap(nullptr, lseek(kFile, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, kFile, 0);
    if (bytes != MAP_FAILED) return static_cast<uint8_t*>(bytes);
    perror("map the board's memory");
    exit(1);
}

uint8_t* at(long long offset) {
    static uint8_t* const bytes = map();
    return bytes + offset;
}

}  // namespace

extern "C" void memory_load(long long offset, int bytes, svBitVecVal* data) { memcpy(data, at(offset), bytes); }

// Bytes without a strobe are not touched, since Go may be writing them.
extern "C" void memory_store(long long offset, int bytes, const svBitVecVal* data, long long strobes) {
    const auto* from = reinterpret_cast<const uint8_t*>(data);
    uint8_t* to = at(offset);
    if (uint64_t(strobes) == UINT64_MAX >> (64 - bytes)) memcpy(to, from, bytes);
    else
        for (int i = 0; i < bytes; i++)
            if (strobes >> i & 1) to[i] = from[i];
}
