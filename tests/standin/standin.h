// The parts of the stand-in for NVIDIA's driver. docs/gpu.md says what it checks, and lists its settings.
#pragma once

#include <cstdlib>
#include <cstring>
#include <string>

namespace standin {

// The values of CUresult.
enum Result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_TIMEOUT = 702,
    LAUNCH_FAILED = 719,
};

// The number in the environment variable STANDIN_<name>.
inline long long setting(const std::string& name, long long otherwise) {
    const char* text = std::getenv(("STANDIN_" + name).c_str());
    return text ? std::atoll(text) : otherwise;
}

// Null if the device is full. New memory holds NaNs.
void* allocate(size_t bytes);
bool release(void* address);
// The allocation that holds `address`, or an empty one.
struct Range {
    const char* start;
    size_t bytes;

    bool holds(const char* address, size_t length) const {
        return size_t(address - start) < bytes && size_t(address - start) + length <= bytes;
    }
};
Range allocation_at(const void* address);
// Whether the range lies within one allocation.
bool is_allocated(const void* address, size_t bytes);
size_t total_memory();

} // namespace standin
