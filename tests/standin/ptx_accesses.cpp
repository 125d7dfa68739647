// Loads, stores and atomics. Every address of every lane is checked.

#include <map>
#include <sstream>

#include "ptx.h"

namespace standin::ptx {

long long loads = 0;

namespace {

[[noreturn, gnu::cold]] void fault(const char* what) { throw Fault{ILLEGAL_ADDRESS, what}; }

[[gnu::always_inline]] inline char* locate(Instruction& instruction, Warp& warp, unsigned lane, u64 address,
                                           u64 bytes) {
    if (address & (bytes - 1)) fault("a misaligned access");
    u64 index = (address >> VARIABLE_SHIFT) - 1, offset = u32(address);
    if (instruction.space == Space::GLOBAL ||
        (instruction.space == Space::GENERIC && index >= warp.storage.size())) {
        char* place = reinterpret_cast<char*>(address);
        if (instruction.allocation.holds(place, bytes)) return place;
        instruction.allocation = allocation_at(place);
        if (!instruction.allocation.holds(place, bytes)) fault("an access outside an allocation");
        return place;
    }
    if (index >= warp.storage.size()) fault("an access outside a variable");
    const auto& [variable, start, stride] = warp.storage[index];
    bool is_its_space = instruction.space == variable.space ||
                        (instruction.space == Space::GENERIC && variable.space != Space::PARAM);
    if (!is_its_space || offset + bytes > variable.size) fault("an access outside a variable");
    if (variable.alignment < bytes) fault("an access wider than its variable's alignment");
    return start + lane * stride + offset;
}

enum class Use { RACE_FREE, READ, WRITE };

// The lanes that have used a word since their warp's last barrier.
struct Users {
    uintptr_t word;
    u64 epoch;
    u32 readers, writers;
};

// Lanes run in step here, which would hide a missing barrier. A GPU need not run them so.
[[gnu::always_inline]] inline void check_race(const Warp& warp, unsigned lane, const char* place, Use use) {
    static Users recent[1 << 15];
    uintptr_t word = reinterpret_cast<uintptr_t>(place) / 4;
    Users& users = recent[word % std::size(recent)];
    if (users.word != word || users.epoch != warp.epoch) users = {word, warp.epoch, 0, 0};
    if ((users.writers | (use == Use::WRITE ? users.readers : 0)) & ~(1u << lane))
        fault("lanes that share a word with no barrier between them");
    (use == Use::WRITE ? users.writers : users.readers) |= 1u << lane;
}

// Calls `visit` with each running lane and its elements. The address is in this `operand`.
template <typename Element, typename Visit>
[[gnu::always_inline]] inline void access(Instruction& instruction, Warp& warp, int operand, Use use,
                                          Visit visit) {
    if (instruction.is_read_only || instruction.space == Space::LOCAL || instruction.space == Space::PARAM)
        use = Use::RACE_FREE;
    const u64* bases = warp.words<u64>(instruction.operands[operand]);
    u64 bytes = instruction.count * sizeof(Element);
    each_lane(warp.running, [&](unsigned lane) {
        char* place = locate(instruction, warp, lane, bases[lane] + instruction.offset, bytes);
        if (use != Use::RACE_FREE) check_race(warp, lane, place, use);
        visit(lane, reinterpret_cast<Element*>(place));
    });
}

template <typename Element, typename Word> void load(Instruction& instruction, Warp& warp) {
    const int count = instruction.count;
    Word* to[4];
    for (int index = 0; index < count; index++) to[index] = warp.words<Word>(instruction.operands[index]);
    access<Element>(instruction, warp, count, Use::READ, [&](unsigned lane, const Element* from) {
        for (int index = 0; index < count; index++) to[index][lane] = from[index];
    });
    if (instruction.is_read_only) loads += __builtin_popcount(warp.running);
}

template <typename Element, typename Word> void store(Instruction& instruction, Warp& warp) {
    access<Element>(instruction, warp, 0, Use::WRITE, [&](unsigned lane, Element* to) {
        for (int index = 0; index < instruction.count; index++)
            to[index] = Element(warp.words<Word>(instruction.operands[1 + index])[lane]);
    });
}

template <typename Element, typename Word> void atomic_add(Instruction& instruction, Warp& warp) {
    access<Element>(instruction, warp, 1, Use::RACE_FREE, [&](unsigned lane, Element* place) {
        Element before = *place;
        *place += warp.words<Word>(instruction.operands[2])[lane];
        warp.words<Word>(instruction.operands[0])[lane] = before;
    });
}

template <typename Element> Operation choose(const std::string& verb, bool is_wide) {
    if (verb == "ld") return is_wide ? load<Element, u64> : load<Element, u32>;
    if (verb == "st") return is_wide ? store<Element, u64> : store<Element, u32>;
    return is_wide ? atomic_add<Element, u64> : atomic_add<Element, u32>;
}

} // namespace

Instruction decode_access(const std::string& opcode, bool has_wide_data) {
    static const std::map<std::string, Space> SPACES = {{"global", Space::GLOBAL},
                                                        {"param", Space::PARAM},
                                                        {"shared", Space::SHARED},
                                                        {"local", Space::LOCAL}};
    static const std::map<std::string, decltype(&choose<u32>)> TYPES = {
        {"b8", choose<uint8_t>}, {"b16", choose<u16>}, {"b32", choose<u32>},
        {"u32", choose<u32>},    {"b64", choose<u64>}, {"u64", choose<u64>}};
    std::istringstream parts(opcode);
    std::string verb;
    std::getline(parts, verb, '.');
    if (verb != "ld" && verb != "st" && opcode.rfind("atom.global.add.u", 0) != 0) return {};

    Instruction instruction = {};
    instruction.count = 1;
    for (std::string part; std::getline(parts, part, '.');) {
        if (SPACES.count(part)) instruction.space = SPACES.at(part);
        else if (TYPES.count(part)) instruction.operation = TYPES.at(part)(verb, has_wide_data);
        else if (part == "v2" || part == "v4") instruction.count = part[1] - '0';
        else if (part == "nc") instruction.is_read_only = true;
        else if (part != "volatile" && part != "add") return {};
    }
    int address = verb == "st" ? 0 : instruction.count;
    instruction.results = address;
    instruction.wide = has_wide_data ? 0xff : 1 << address;
    return instruction;
}

} // namespace standin::ptx
