// An interpreter for the part of PTX that the kernels are compiled to. An instruction runs for all the lanes of a warp
// that have reached it, which is what makes it quick enough for pictures.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "standin.h"

namespace standin::ptx {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

constexpr unsigned LANES = 32;

// A value of up to 32 bits for each lane. Two in a row hold 64-bit values.
struct alignas(64) Register {
    u32 lanes[LANES];
};

enum class Space : uint8_t { GENERIC, GLOBAL, PARAM, SHARED, LOCAL };

struct Variable {
    Space space;
    u64 size, alignment;
};

// The address of variable n is (n + 1) << VARIABLE_SHIFT, so that an overrun reaches no other.
constexpr int VARIABLE_SHIFT = 32;

// The first registers of every program.
enum Special { THREAD, BLOCK, BLOCKS, SPECIALS };

// Thrown to end a launch.
struct Fault {
    Result result;
    const char* what;
};

// The bytes of a variable. Each lane's lie `stride` after those of the one before.
struct Storage {
    Variable variable;
    char* bytes;
    size_t stride;
};

struct Warp {
    // All ones for each lane that is running; and the same as bits.
    Register mask;
    u32 running;
    std::vector<Register> registers;
    std::vector<Storage> storage;
    long long cycles[LANES];
    long long cycles_per_reading;
    // Of the time since its last barrier. No other warp has the same.
    u64 epoch;

    void begin_epoch() {
        static u64 latest = 0;
        epoch = ++latest;
    }

    template <typename Word> Word* words(u32 index) { return reinterpret_cast<Word*>(&registers[index]); }
};

struct Instruction;
using Operation = void (*)(Instruction&, Warp&);

// How lanes go on from an instruction. At a meeting they wait for the whole warp.
enum class Flow : uint8_t { NEXT, JUMP, BRANCH, MEET, RETURN };

struct Instruction {
    Operation operation;
    // Registers, in the order of the text. For a label, the index of its instruction.
    std::array<u32, 5> operands;
    Flow flow;
    // A bit for each operand that has 64 bits.
    uint8_t wide;
    // The operands that it writes, which come first.
    uint8_t results;
    // Of a load or a store. Its address is an operand plus `offset`.
    Space space;
    uint8_t count;
    bool is_read_only;
    int32_t offset;
    // The one that it last reached into, in this launch.
    Range allocation;
};

struct Program {
    std::string name;
    unsigned most_threads = 1024;
    std::vector<Instruction> instructions;
    // The kernel's parameters come first.
    std::vector<Variable> variables;
    // As a warp finds them. Constants and addresses are registers that nothing writes.
    std::vector<Register> registers;
};

// With no operands yet, and with no operation if `opcode` is unknown.
Instruction decode(const std::string& opcode);
// Likewise for a load, a store or an atomic. Its data may be in registers that are wider than they need be.
Instruction decode_access(const std::string& opcode, bool has_wide_data);

// A module of one kernel. It says on stderr what it cannot read.
bool parse(std::string text, Program& program);

// Runs every thread of a launch.
Result run_grid(Program& program, std::vector<std::vector<char>>& arguments, unsigned blocks,
                unsigned threads);

// Of each lane, through the read-only cache.
extern long long loads;

// Calls `visit` with the number of each bit that is set.
template <typename Visit> void each_lane(u32 lanes, Visit visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(unsigned(__builtin_ctz(lanes)));
}

} // namespace standin::ptx
