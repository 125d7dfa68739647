// An interpreter for the part of PTX that the kernels are compiled to.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "device.h"

namespace standin::ptx {

enum class Space { GLOBAL, PARAM, SHARED, LOCAL };

struct Variable {
    Space space;
    uint64_t size, alignment;
};

// The address of variable n is (n + 1) << VARIABLE_SHIFT, so that an overrun reaches no other.
constexpr int VARIABLE_SHIFT = 32;

// The first registers of every program.
enum Special { THREAD, BLOCK, BLOCKS };

struct Instruction;

struct Thread {
    std::vector<uint64_t> registers;
    // The bytes of each variable.
    std::vector<char*> storage;
    const std::vector<Variable>* variables;
    // Of the next instruction.
    uint64_t position;
};

constexpr uint64_t RETURNED = ~0ull;

using Operation = void (*)(const Instruction&, Thread&);

struct Instruction {
    Operation operation;
    // Registers, in the order of the text. An address is two: its base and its offset.
    std::array<uint32_t, 6> operands;
    // Of a load or a store: where it goes, its number of elements, and the bytes of each.
    Space space;
    uint8_t count, width;
};

struct Program {
    std::vector<Instruction> instructions;
    // The kernel's parameters come first.
    std::vector<Variable> variables;
    // As a thread finds them. Constants, labels and addresses are registers that nothing writes.
    std::vector<uint64_t> registers;
};

// With no operands yet, and with no operation if `opcode` is unknown.
Instruction decode(const std::string& opcode);

// A module of one kernel. It says on stderr what it cannot read.
bool parse(const std::string& text, Program& program);

// A kernel that runs `text` in place of `compiled`, or null. It lasts as long as the process.
const Kernel* interpret(const std::string& text, const Kernel& compiled);

} // namespace standin::ptx
