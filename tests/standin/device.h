// What CUDA C++ gives a kernel, for a host compiler.
#pragma once

#include <cstdint>
#include <cstring>

namespace standin {

struct Index {
    unsigned x, y, z;
};

// Ends the launch as a fault on a GPU would.
[[noreturn]] void fault(const char* what);

bool is_device_memory(const void* address);

// Waits for the whole warp, and returns the `value` that lane `from` brought. `line` tells call sites apart.
uint64_t exchange(unsigned mask, uint64_t value, unsigned from, int line);

// In place of a lane: the result has the lowest bit of each lane's value.
constexpr unsigned EVERY_LANE = ~0u;

long long cycles();

// Read-only loads since the process began: the one measure of speed that needs no GPU.
inline long long loads = 0;

// A kernel, which adds itself to those that modules can hold.
struct Kernel {
    static constexpr int ARGUMENTS = 3;

    const char* name;
    size_t sizes[ARGUMENTS];
    void (*run)(const Kernel& self, void* const* arguments);
    const Kernel* next;

    static inline const Kernel* first = nullptr;
};

template <typename To, typename From> To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

} // namespace standin

inline standin::Index threadIdx, blockIdx, blockDim, gridDim;

#ifdef STANDIN_KERNELS

#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// Blocks run one after another.
#define __shared__ static

#define CHECK_ACCESS(address, index, length)                                                                 \
    if ((index) >= (length) || !standin::is_device_memory(address))                                          \
    standin::fault("an access outside an array")

struct alignas(8) uint2 {
    unsigned x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct alignas(16) float4 {
    float x, y, z, w;
};

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

template <typename T> T __ldg(const T* address) {
    if (reinterpret_cast<uintptr_t>(address) % sizeof(T) != 0) standin::fault("a misaligned load");
    standin::loads++;
    return *address;
}

template <typename T> T atomicAdd(T* address, T value) { return (*address += value) - value; }

template <typename T> T __shfl_sync(unsigned mask, T value, unsigned lane, int line = __builtin_LINE()) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = standin::exchange(mask, bits, lane, line);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T> T __shfl_xor_sync(unsigned mask, T value, unsigned flip, int line = __builtin_LINE()) {
    return __shfl_sync(mask, value, (threadIdx.x % 32) ^ flip, line);
}

inline unsigned __ballot_sync(unsigned mask, bool vote, int line = __builtin_LINE()) {
    return standin::exchange(mask, vote, standin::EVERY_LANE, line);
}

inline void __syncwarp(unsigned mask = ~0u, int line = __builtin_LINE()) {
    standin::exchange(mask, 0, 0, line);
}
inline long long clock64() { return standin::cycles(); }

inline int __float_as_int(float value) { return standin::same_bits<int>(value); }
inline unsigned __float_as_uint(float value) { return standin::same_bits<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return standin::same_bits<float>(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline unsigned __brev(unsigned bits) {
    bits = (bits >> 1 & 0x55555555) | (bits & 0x55555555) << 1;
    bits = (bits >> 2 & 0x33333333) | (bits & 0x33333333) << 2;
    return __builtin_bswap32((bits >> 4 & 0x0f0f0f0f) | (bits & 0x0f0f0f0f) << 4);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    auto pick = [&](int byte) {
        unsigned source = selector >> 4 * byte & 7;
        return ((source < 4 ? low : high) >> 8 * (source % 4) & 255) << 8 * byte;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

// Only functions that a GPU rounds exactly as the host does. <cmath> would let others in unnoticed.
inline float __frcp_rn(float value) { return 1.0f / value; }
inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float sqrtf(float value) { return __builtin_sqrtf(value); }
inline float fabsf(float value) { return __builtin_fabsf(value); }
inline float floorf(float value) { return __builtin_floorf(value); }
inline float rintf(float value) { return __builtin_rintf(value); }
inline float fminf(float a, float b) { return a < b || b != b ? a : b; }
inline float fmaxf(float a, float b) { return a > b || b != b ? a : b; }

#endif
