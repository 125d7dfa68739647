// Deals samples out to the lanes of a warp as they fall idle, so that none waits for the longest path of a
// task.
//
// A warp has a few tasks open, each in a slot of scratch memory. Their samples end in any order, but a task
// is added up only when all of them have, so the order of the sum is fixed.
#pragma once

#include "band.cuh"

// Whole warps call its functions. All but the last two fields are the same in every lane.
struct Dealer {
    // Of the clock.
    u32 start;
    // A bit for each slot that holds a task.
    u32 open;
    // The newest slot, and how many of its samples have been dealt. NONE before the first task and after the
    // last, respectively.
    u32 slot, dealt;
    // That of the slot with this lane's number.
    u32 task;
    // This lane's sample, as `WARP_SIZE * slot + index`; or NONE.
    u32 own;

    static INLINE Dealer begin() { return {u32(clock64()), 0, NONE, WARP_SIZE, 0, NONE}; }

    // Gives samples to idle lanes. It says whether this lane got one, and its `place`.
    INLINE bool deal(const Band& band, Place& place) {
        bool got = false;
        for (u32 idle; (idle = __ballot_sync(WHOLE_WARP, own == NONE)) != 0 && has_samples(band);) {
            u32 index = dealt + __popc(idle & ((1u << lane()) - 1));
            u32 newest = __shfl_sync(WHOLE_WARP, task, slot);
            dealt = dealt + __popc(idle) < WARP_SIZE ? dealt + __popc(idle) : WARP_SIZE;
            if (own != NONE || index >= WARP_SIZE) continue;
            place = Place::of(band, newest, index);
            got = place.is_in(band);
            if (got) own = WARP_SIZE * slot + index;
        }
        return got;
    }

    // Opens a task if the newest is all dealt.
    INLINE bool has_samples(const Band& band) {
        if (dealt < WARP_SIZE) return true;
        if (dealt == NONE || open == (1u << OPEN_TASKS) - 1) return false;
        u32 next = next_task(band, slot == NONE || is_in_time(start));
        if (next >= band.tasks) {
            dealt = NONE;
            return false;
        }
        slot = lowest_bit(~open);
        open |= 1u << slot;
        dealt = 0;
        if (lane() == slot) task = next;
        return true;
    }

    // Adds up the tasks whose samples have all ended.
    INLINE void collect(const Band& band) {
        for (u32 left = dealt < WARP_SIZE ? open & ~(1u << slot) : open; left != 0; left &= left - 1) {
            u32 which = lowest_bit(left);
            if (__ballot_sync(WHOLE_WARP, own / WARP_SIZE == which) != 0) continue;
            add_samples(
                band, __shfl_sync(WHOLE_WARP, task, which), band.channels,
                [&](u32 index, u32 channel) { return value(band, WARP_SIZE * which + index, channel); });
            open ^= 1u << which;
        }
    }

    INLINE bool is_done() const { return open == 0 && dealt == NONE; }

    // A float of one of the warp's samples.
    static INLINE float& value(const Band& band, u32 sample, u32 channel) {
        u32 warp = (blockIdx.x * BLOCK_SIZE + threadIdx.x) / WARP_SIZE;
        u32 index = (warp * band.channels + channel) * (OPEN_TASKS * WARP_SIZE) + sample;
        return reinterpret_cast<float*>(&band.scratch[index / 4])[index % 4];
    }

    static INLINE u32 lowest_bit(u32 bits) { return __popc(~bits & (bits - 1)); }
};
