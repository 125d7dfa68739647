// Arrays in the GPU's memory.
#pragma once

#include "vector.cuh"

// The stand-in driver checks every access here.
#ifndef CHECK_ACCESS
#define CHECK_ACCESS(address, index, length)
#endif

// NVRTC has no <stddef.h>, and folds this form where other compilers refuse it.
#ifdef __CUDACC_RTC__
#define OFFSET_OF(Type, field) __INTADDR__(&static_cast<Type*>(nullptr)->field)
#else
#define OFFSET_OF(Type, field) __builtin_offsetof(Type, field)
#endif

// A read-only array. The host pads elements of 16 bytes or more to a multiple of that, so that they come in
// whole 16-byte loads; the assembler drops the loads whose fields go unused.
template <typename T> struct Array {
    const u8* address;
    u64 length;

    INLINE T operator[](u32 index) const {
        if constexpr (sizeof(T) >= sizeof(uint4)) {
            return load<uint4>(index);
        } else if constexpr (sizeof(T) == sizeof(uint2)) {
            return load<uint2>(index);
        } else {
            static_assert(sizeof(T) % sizeof(u32) == 0, "elements are made of whole words");
            return load<u32>(index);
        }
    }

    template <typename Word> INLINE T load(u32 index) const {
        constexpr u32 WORDS = (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);
        const Word* first = reinterpret_cast<const Word*>(address) + u64(index) * WORDS;
        CHECK_ACCESS(first, index, length);
        Word words[WORDS];
#pragma unroll
        for (u32 word = 0; word < WORDS; word++) {
            words[word] = __ldg(first + word);
        }
        T element;
        memcpy(&element, words, sizeof(T));
        return element;
    }
};

// An array that kernels write.
template <typename T> struct Buffer {
    T* address;
    u64 length;

    INLINE T& operator[](u32 index) const {
        CHECK_ACCESS(address + index, index, length);
        return address[index];
    }
};
