// What a ray has still to visit. One entry stands for all that is left of a node (Ylitie et al. 2017).
#pragma once

#include "../layout.cuh"

// The nodes, or objects, among the eight slots of a node.
struct alignas(8) Group {
    // The lowest bit of each slot's four.
    static constexpr u32 SLOTS = 0x11111111;

    u32 first;
    // Of a slot's four bits, the lowest says that it is still to be visited, and the next that it is in use.
    u32 bits;

    static INLINE Group of(u32 first, u32 used, u32 entered) { return {first, (used & entered) | used << 1}; }

    INLINE bool any() const { return (bits & SLOTS) != 0; }

    // Takes the slot that a ray with this `heading` is likely to meet first, and returns its index.
    INLINE u32 take(Vector heading) {
        u32 slot = bits & SLOTS;
        slot = prefer(slot, 0x0000ffff, heading.z);
        slot = prefer(slot, 0x00ff00ff, heading.y);
        slot = prefer(slot, 0x0f0f0f0f, heading.x);
        bits ^= slot;
        return first + __popc(bits & SLOTS << 1 & (slot - 1));
    }

    // Those of `slots` on the side that the ray comes from, if there are any.
    static INLINE u32 prefer(u32 slots, u32 lower_side, float heading) {
        u32 nearer = slots & (is_negative(heading) ? ~lower_side : lower_side);
        return nearer != 0 ? nearer : slots;
    }
};

// An entry for each level of both trees, and two for the step from one to the other.
constexpr u32 STACK_SIZE = 2 * (MAX_DEPTH + 1) + 2;
