// What each opcode does, after NVIDIA's "Parallel Thread Execution ISA".

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "ptx.h"
#include "standin.h"

namespace standin::ptx {
namespace {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using Table = std::map<std::string, Operation>;

// The register of an instruction's operand, by its place.
struct Operands {
    const Instruction& instruction;
    Thread& thread;

    u64& operator()(int index) const { return thread.registers[instruction.operands[index]]; }
};

// A register, read as whatever type its user takes.
struct Bits {
    u64 value;

    operator float() const { return same_bits<float>(u32(value)); }
    template <typename Integer> operator Integer() const { return Integer(value); }
};

// A GPU makes one NaN, whose sign is not that of x86's.
u64 bits_of(float value) { return std::isnan(value) ? 0x7fffffff : same_bits<u32>(value); }
template <typename Integer> u64 bits_of(Integer value) { return value; }

// Sets the first operand to a `function` of the others.
template <typename Function> Operation computing(Function function) {
    static Function of = function;
    return [](const Instruction& instruction, Thread& thread) {
        Operands at = {instruction, thread};
        auto in = [&](int index) { return Bits{at(index)}; };
        u64& result = at(0);
        if constexpr (std::is_invocable_v<Function, Bits>) result = bits_of(of(in(1)));
        if constexpr (std::is_invocable_v<Function, Bits, Bits>) result = bits_of(of(in(1), in(2)));
        if constexpr (std::is_invocable_v<Function, Bits, Bits, Bits>)
            result = bits_of(of(in(1), in(2), in(3)));
        if constexpr (std::is_invocable_v<Function, Bits, Bits, Bits, Bits>)
            result = bits_of(of(in(1), in(2), in(3), in(4)));
    };
}

// Those that also have a form for floats.
template <typename T> void add_comparisons(Table& table, const std::string& type) {
    table["setp.eq." + type] = computing([](T a, T b) { return a == b; });
    table["setp.ne." + type] = computing([](T a, T b) { return a < b || a > b; });
    table["setp.lt." + type] = computing([](T a, T b) { return a < b; });
    table["setp.le." + type] = computing([](T a, T b) { return a <= b; });
    table["setp.gt." + type] = computing([](T a, T b) { return a > b; });
    table["setp.ge." + type] = computing([](T a, T b) { return a >= b; });
    table["mov." + type] = computing([](u64 a) { return a; });
    table["selp." + type] = computing([](u64 a, u64 b, bool first) { return first ? a : b; });
}

template <typename T> void add_integers(Table& table, const std::string& type) {
    constexpr u32 BITS = 8 * sizeof(T);
    add_comparisons<T>(table, type);
    table["add." + type] = computing([](u64 a, u64 b) { return T(a + b); });
    table["sub." + type] = computing([](u64 a, u64 b) { return T(a - b); });
    table["mul.lo." + type] = computing([](u64 a, u64 b) { return T(a * b); });
    table["mad.lo." + type] = computing([](u64 a, u64 b, u64 c) { return T(a * b + c); });
    table["min." + type] = computing([](T a, T b) { return std::min(a, b); });
    table["max." + type] = computing([](T a, T b) { return std::max(a, b); });
    table["and." + type] = computing([](u64 a, u64 b) { return T(a & b); });
    table["or." + type] = computing([](u64 a, u64 b) { return T(a | b); });
    table["xor." + type] = computing([](u64 a, u64 b) { return T(a ^ b); });
    table["not." + type] = computing([](u64 a) { return T(~a); });
    table["shl." + type] = computing([](u64 a, u32 by) { return T(by < BITS ? a << by : 0); });
    table["shr." + type] =
        computing([](T a, u32 by) { return T(by < BITS ? a >> by : a >> (BITS - 1) >> 1); });
    table["bfi." + type] = computing([](u64 field, u64 into, uint8_t start, uint8_t length) {
        u64 mask = length < BITS ? (1ull << length) - 1 : ~0ull;
        return T(start < BITS ? (into & ~(mask << start)) | (field & mask) << start : into);
    });
}

// It passes over NaN, and counts -0 as less than 0.
float least(float a, float b) { return a == b && std::signbit(a) ? a : a == b ? b : std::fmin(a, b); }

void add_floats(Table& table) {
    add_comparisons<float>(table, "f32");
    table.insert({
        {"setp.neu.f32", computing([](float a, float b) { return !(a == b); })},
        {"setp.ltu.f32", computing([](float a, float b) { return !(a >= b); })},
        {"setp.leu.f32", computing([](float a, float b) { return !(a > b); })},
        {"setp.gtu.f32", computing([](float a, float b) { return !(a <= b); })},
        {"setp.geu.f32", computing([](float a, float b) { return !(a < b); })},
        // Without `.rn`, the assembler could fuse them. So those forms are left unknown.
        {"add.rn.f32", computing([](float a, float b) { return a + b; })},
        {"sub.rn.f32", computing([](float a, float b) { return a - b; })},
        {"mul.rn.f32", computing([](float a, float b) { return a * b; })},
        {"div.rn.f32", computing([](float a, float b) { return a / b; })},
        {"fma.rn.f32", computing([](float a, float b, float c) { return std::fma(a, b, c); })},
        {"rcp.rn.f32", computing([](float a) { return 1.0f / a; })},
        {"sqrt.rn.f32", computing([](float a) { return std::sqrt(a); })},
        {"abs.f32", computing([](float a) { return std::abs(a); })},
        {"neg.f32", computing([](float a) { return -a; })},
        {"min.f32", computing([](float a, float b) { return least(a, b); })},
        {"max.f32", computing([](float a, float b) { return -least(-a, -b); })},
    });
}

void add_conversions(Table& table) {
    table.insert({
        {"cvt.rn.f32.u32", computing([](u32 a) { return float(a); })},
        {"cvt.rn.f32.s32", computing([](int32_t a) { return float(a); })},
        {"cvt.rzi.u32.f32", computing([](float a) { return a >= 0x1p32f ? ~0u
                                                           : a > 0.0f   ? u32(a)
                                                                        : 0; })},
        {"cvt.rmi.f32.f32", computing([](float a) { return std::floor(a); })},
        {"cvt.rni.f32.f32", computing([](float a) { return std::rint(a); })},
        {"cvt.sat.f32.f32", computing([](float a) { return a > 0.0f ? std::min(a, 1.0f) : 0.0f; })},
        {"cvt.s32.s16", computing([](int16_t a) { return a; })},
        {"cvt.u16.u32", computing([](u16 a) { return a; })},
        {"cvt.u32.u64", computing([](u32 a) { return a; })},
        {"cvt.u64.u32", computing([](u32 a) { return a; })},
        {"cvta.to.global.u64", computing([](u64 a) { return a; })},
        {"cvta.local.u64", computing([](u64 a) { return a; })},
    });
}

u32 permute(u32 low, u32 high, u32 selectors) {
    u32 result = 0;
    for (int place = 0; place < 4; place++, selectors >>= 4) {
        u32 byte = (u64(high) << 32 | low) >> 8 * (selectors & 7) & 255;
        result |= (selectors & 8 ? (byte >> 7) * 255 : byte) << 8 * place;
    }
    return result;
}

u32 reverse(u32 bits) {
    u32 result = 0;
    for (int place = 0; place < 32; place++) result |= (bits >> place & 1) << (31 - place);
    return result;
}

void add_bit_operations(Table& table) {
    table.insert({
        {"mul.wide.u32", computing([](u32 a, u32 b) { return u64(a) * b; })},
        // By zero, it gives any value and no fault.
        {"div.u32", computing([](u32 a, u32 b) { return b != 0 ? a / b : ~0u; })},
        {"popc.b32", computing([](u32 a) { return __builtin_popcount(a); })},
        {"brev.b32", computing([](u32 a) { return reverse(a); })},
        {"prmt.b32",
         computing([](u32 low, u32 high, u32 selectors) { return permute(low, high, selectors); })},
        {"shf.l.wrap.b32",
         computing([](u32 low, u64 high, u32 by) { return (high << 32 | low) << by % 32 >> 32; })},
        {"pack", computing([](u32 low, u64 high) { return high << 32 | low; })},
        {"mov.pred", computing([](bool a) { return a; })},
        {"not.pred", computing([](bool a) { return !a; })},
        {"and.pred", computing([](bool a, bool b) { return a && b; })},
        {"or.pred", computing([](bool a, bool b) { return a || b; })},
        {"xor.pred", computing([](bool a, bool b) { return a != b; })},
    });
}

// An operation that has `at(n)` for its operand n.
#define ACTING(...)                                                                                          \
    [](const Instruction& instruction, Thread& thread) {                                                     \
        [[maybe_unused]] Operands at = {instruction, thread};                                                \
        __VA_ARGS__;                                                                                         \
    }

u64 shuffle(const Thread& thread, u32 value, u32 from, u32 segments, u32 mask) {
    if (segments != 31) fault("a shuffle in part of a warp, which is not modelled");
    return exchange(mask, value, from % 32, thread.position);
}

void add_control(Table& table) {
    table["unpack"] = ACTING(at(0) = u32(at(2)); at(1) = at(2) >> 32);
    table["clock"] = ACTING(at(0) = cycles());
    table["bra.uni"] = ACTING(thread.position = at(0));
    table["branch_if"] = ACTING(if (at(1)) thread.position = at(0));
    table["ret"] = ACTING(thread.position = RETURNED);
    table["bar.warp.sync"] = ACTING(exchange(at(0), 0, 0, thread.position));
    table["vote.sync.ballot.b32"] = ACTING(at(0) = exchange(at(2), at(1) != 0, EVERY_LANE, thread.position));
    table["shfl.sync.idx.b32"] = ACTING(at(0) = shuffle(thread, at(2), at(3), at(4), at(5)); at(1) = true);
    table["shfl.sync.bfly.b32"] =
        ACTING(at(0) = shuffle(thread, at(2), threadIdx.x ^ at(3), at(4), at(5)); at(1) = true);
}

char* locate(const Instruction& instruction, const Thread& thread, u64 address) {
    u64 bytes = instruction.count * instruction.width;
    if (address % bytes != 0) fault("a misaligned access");
    if (instruction.space == Space::GLOBAL) {
        if (!is_allocated(reinterpret_cast<char*>(address), bytes)) fault("an access outside an allocation");
        return reinterpret_cast<char*>(address);
    }
    u64 index = (address >> VARIABLE_SHIFT) - 1, offset = u32(address);
    const Variable* variable = index < thread.storage.size() ? &(*thread.variables)[index] : nullptr;
    if (!variable || variable->space != instruction.space || offset + bytes > variable->size)
        fault("an access outside a variable");
    if (variable->alignment < bytes) fault("an access wider than its variable's alignment");
    return thread.storage[index] + offset;
}

void load(const Instruction& instruction, Thread& thread) {
    Operands at = {instruction, thread};
    const char* from = locate(instruction, thread, at(instruction.count) + at(instruction.count + 1));
    for (int index = 0; index < instruction.count; index++, from += instruction.width) {
        at(index) = 0;
        std::memcpy(&at(index), from, instruction.width);
    }
}

void store(const Instruction& instruction, Thread& thread) {
    Operands at = {instruction, thread};
    char* to = locate(instruction, thread, at(0) + at(1));
    for (int index = 0; index < instruction.count; index++, to += instruction.width)
        std::memcpy(to, &at(2 + index), instruction.width);
}

void atomic_add(const Instruction& instruction, Thread& thread) {
    Operands at = {instruction, thread};
    char* place = locate(instruction, thread, at(1) + at(2));
    u64 before = 0;
    std::memcpy(&before, place, instruction.width);
    u64 after = before + at(3);
    std::memcpy(place, &after, instruction.width);
    at(0) = before;
}

Instruction decode_access(const std::string& opcode) {
    static const std::regex form(
        R"((ld|st|atom(?=\.global\.add\.u))\.(global|param|shared|local)(?:\.nc|\.add)?(?:\.v([24]))?\.[buf](8|16|32|64))");
    static const std::map<std::string, Space> spaces = {{"global", Space::GLOBAL},
                                                        {"param", Space::PARAM},
                                                        {"shared", Space::SHARED},
                                                        {"local", Space::LOCAL}};
    std::smatch parts;
    if (!std::regex_match(opcode, parts, form)) return {};
    Operation operation = parts[1] == "ld" ? load : parts[1] == "st" ? store : atomic_add;
    uint8_t count = parts[3].matched ? std::stoi(parts[3]) : 1, width = std::stoi(parts[4]) / 8;
    return {operation, {}, spaces.at(parts[2]), count, width};
}

Table whole_table() {
    Table table;
    for (std::string kind : {"b", "u"}) {
        add_integers<u16>(table, kind + "16");
        add_integers<u32>(table, kind + "32");
        add_integers<u64>(table, kind + "64");
    }
    add_integers<int16_t>(table, "s16");
    add_integers<int32_t>(table, "s32");
    add_integers<int64_t>(table, "s64");
    add_floats(table);
    add_conversions(table);
    add_bit_operations(table);
    add_control(table);
    return table;
}

} // namespace

Instruction decode(const std::string& opcode) {
    static const Table table = whole_table();
    auto entry = table.find(opcode);
    return entry != table.end() ? Instruction{entry->second, {}, {}, 0, 0} : decode_access(opcode);
}

} // namespace standin::ptx
