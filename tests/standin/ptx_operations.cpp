// What each opcode does, after NVIDIA's "Parallel Thread Execution ISA".

#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "ptx.h"

namespace standin::ptx {
namespace {

using s16 = int16_t;
using s32 = int32_t;
using s64 = int64_t;

// How a register holds a `T`. The upper half of a 16-bit value means nothing.
template <typename T> using Word = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T> T from_word(Word<T> word) {
    if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(word);
    else return T(word);
}

// A GPU makes one NaN, whose sign is not that of x86's.
template <typename T> Word<T> to_word(T value) {
    if constexpr (std::is_same_v<T, float>) return value != value ? 0x7fffffff : std::bit_cast<u32>(value);
    else return Word<T>(value);
}

// Sets the first operand to a `Function` of the others.
template <typename Function, typename Result, typename... Inputs, size_t... AT>
Instruction computing(Result (Function::*)(Inputs...) const, std::index_sequence<AT...>) {
    Instruction made = {};
    made.results = 1;
    made.wide = ((sizeof(Result) / 8) | ... | (sizeof(Inputs) / 8 << (AT + 1)));
    made.operation = [](Instruction& instruction, Warp& warp) {
        Word<Result>* result = warp.words<Word<Result>>(instruction.operands[0]);
        const void* inputs[] = {&warp.registers[instruction.operands[AT + 1]]...};
#pragma GCC ivdep
        for (unsigned lane = 0; lane < LANES; lane++) {
            auto word = to_word(
                Function{}(from_word<Inputs>(static_cast<const Word<Inputs>*>(inputs[AT])[lane])...));
            Word<Result> mask = s32(warp.mask.lanes[lane]);
            result[lane] = (word & mask) | (result[lane] & ~mask);
        }
    };
    return made;
}

template <typename Function, typename Result, typename... Inputs>
constexpr size_t arity(Result (Function::*)(Inputs...) const) {
    return sizeof...(Inputs);
}

struct Table {
    std::map<std::string, Instruction> entries;

    // `names` are separated by spaces.
    [[gnu::noinline]] void add(const char* names, const char* types, Instruction instruction) {
        auto words = [](std::string text) {
            std::vector<std::string> found;
            for (size_t end; (end = text.find(' ')) != text.npos; text.erase(0, end + 1))
                found.push_back(text.substr(0, end));
            found.push_back(text);
            return found;
        };
        for (const std::string& name : words(names)) {
            for (const std::string& type : words(types)) entries[name + "." + type] = instruction;
        }
    }

    template <typename Function> void operator()(const char* names, const char* types, Function) {
        constexpr auto CALL = &Function::operator();
        add(names, types, computing(CALL, std::make_index_sequence<arity(CALL)>()));
    }
};

// Those whose low bits do not depend on the sign, or on higher bits.
template <typename T> void add_wrapping(Table& table, const char* types) {
    table("mov", types, [](T a) { return a; });
    table("selp", types, [](T a, T b, u32 first) { return first ? a : b; });
    table("add", types, [](T a, T b) { return a + b; });
    table("sub", types, [](T a, T b) { return a - b; });
    table("neg", types, [](T a) { return 0 - a; });
    table("mul.lo", types, [](T a, T b) { return a * b; });
    table("mad.lo", types, [](T a, T b, T c) { return a * b + c; });
    table("and", types, [](T a, T b) { return a & b; });
    table("or", types, [](T a, T b) { return a | b; });
    table("xor", types, [](T a, T b) { return a ^ b; });
    table("not", types, [](T a) { return ~a; });
    table("shl", types, [](T a, u32 by) { return by < 8 * sizeof(T) ? a << by : 0; });
}

template <typename T> void add_comparisons(Table& table, const char* types) {
    table("setp.eq", types, [](T a, T b) -> u32 { return a == b; });
    table("setp.ne", types, [](T a, T b) -> u32 { return (a < b) | (a > b); });
    table("setp.lt", types, [](T a, T b) -> u32 { return a < b; });
    table("setp.le", types, [](T a, T b) -> u32 { return a <= b; });
    table("setp.gt", types, [](T a, T b) -> u32 { return a > b; });
    table("setp.ge", types, [](T a, T b) -> u32 { return a >= b; });
}

template <typename T> void add_ordered(Table& table, const char* types) {
    constexpr u32 BITS = 8 * sizeof(T);
    add_comparisons<T>(table, types);
    table("min", types, [](T a, T b) { return a < b ? a : b; });
    table("max", types, [](T a, T b) { return a > b ? a : b; });
    table("shr", types, [](T a, u32 by) { return T(by < BITS ? a >> by : a >> (BITS - 1) >> 1); });
}

// It passes over NaN, and counts -0 as less than 0.
inline float least(float a, float b) {
    float either = std::bit_cast<float>(std::bit_cast<u32>(a) | std::bit_cast<u32>(b));
    float lower = (a < b) | (b != b) ? a : b;
    return a == b ? either : lower;
}

void add_floats(Table& table) {
    add_comparisons<float>(table, "f32");
    table("setp.equ", "f32", [](float a, float b) -> u32 { return !((a < b) | (a > b)); });
    table("setp.neu", "f32", [](float a, float b) -> u32 { return !(a == b); });
    table("setp.ltu", "f32", [](float a, float b) -> u32 { return !(a >= b); });
    table("setp.leu", "f32", [](float a, float b) -> u32 { return !(a > b); });
    table("setp.gtu", "f32", [](float a, float b) -> u32 { return !(a <= b); });
    table("setp.geu", "f32", [](float a, float b) -> u32 { return !(a < b); });
    table("setp.nan", "f32", [](float a, float b) -> u32 { return (a != a) | (b != b); });
    table("setp.num", "f32", [](float a, float b) -> u32 { return (a == a) & (b == b); });
    table("mov", "f32", [](u32 a) { return a; });
    table("selp", "f32", [](u32 a, u32 b, u32 first) { return first ? a : b; });
    // Without `.rn`, the assembler could fuse them. So those forms are left unknown.
    table("add.rn", "f32", [](float a, float b) { return a + b; });
    table("sub.rn", "f32", [](float a, float b) { return a - b; });
    table("mul.rn", "f32", [](float a, float b) { return a * b; });
    table("div.rn", "f32", [](float a, float b) { return a / b; });
    table("fma.rn", "f32", [](float a, float b, float c) { return std::fma(a, b, c); });
    table("rcp.rn", "f32", [](float a) { return 1.0f / a; });
    table("sqrt.rn", "f32", [](float a) { return std::sqrt(a); });
    table("abs", "f32", [](float a) { return std::abs(a); });
    table("neg", "f32", [](float a) { return -a; });
    table("copysign", "f32", [](u32 sign, u32 a) { return (sign & 0x80000000) | (a & 0x7fffffff); });
    table("min", "f32", [](float a, float b) { return least(a, b); });
    table("max", "f32", [](float a, float b) { return -least(-a, -b); });
}

void add_conversions(Table& table) {
    table("cvt.rn.f32", "u16", [](u16 a) { return float(a); });
    table("cvt.rn.f32", "u32", [](u32 a) { return float(a); });
    table("cvt.rn.f32", "s32", [](s32 a) { return float(a); });
    table("cvt.rzi.u32", "f32", [](float a) { return a >= 0x1p32f ? ~0u : a > 0.0f ? u32(a) : 0; });
    table("cvt.rzi.s32", "f32", [](float a) {
        return a >= 0x1p31f ? INT32_MAX : a > -0x1p31f ? s32(a) : a == a ? INT32_MIN : 0;
    });
    table("cvt.rmi.f32", "f32", [](float a) { return std::floor(a); });
    table("cvt.rni.f32", "f32", [](float a) { return std::rint(a); });
    table("cvt.s32", "s16", [](s16 a) { return s32(a); });
    table("cvt.s64", "s32", [](s32 a) { return s64(a); });
    table("cvt.u16 cvt.u32", "u16 u32", [](u16 a) { return a; });
    table("cvt.u16 cvt.u32", "u64", [](u64 a) { return u32(a); });
    table("cvt.u64", "u16", [](u16 a) { return u64(a); });
    table("cvt.u64", "u32", [](u32 a) { return u64(a); });
    table("cvta.to.global cvta.global cvta.to.local cvta.local cvta.shared", "u64", [](u64 a) { return a; });
}

inline u32 permute(u32 low, u32 high, u32 selectors) {
    auto byte = [=](u32 place) {
        u32 selector = selectors >> 4 * place;
        u32 chosen = (selector & 4 ? high : low) >> 8 * (selector & 3) & 255;
        return (selector & 8 ? (chosen >> 7) * 255 : chosen) << 8 * place;
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
}

inline u32 reverse(u32 bits) {
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

void add_bit_operations(Table& table) {
    table("mul.wide", "u16", [](u16 a, u16 b) { return u32(a) * b; });
    table("mul.wide", "u32", [](u32 a, u32 b) { return u64(a) * b; });
    table("mul.wide", "s32", [](s32 a, s32 b) { return s64(a) * b; });
    table("mad.wide", "u32", [](u32 a, u32 b, u64 c) { return u64(a) * b + c; });
    table("mul.hi", "u16", [](u16 a, u16 b) { return u32(a) * b >> 16; });
    table("mul.hi", "u32", [](u32 a, u32 b) { return u32(u64(a) * b >> 32); });
    table("mul.hi", "u64", [](u64 a, u64 b) { return u64(__uint128_t(a) * b >> 64); });
    // By zero, they give any value and no fault.
    table("div", "u32", [](u32 a, u32 b) { return b != 0 ? a / b : ~0u; });
    table("rem", "u32", [](u32 a, u32 b) { return b != 0 ? a % b : ~0u; });
    table("popc", "b32", [](u32 a) { return std::popcount(a); });
    table("clz", "b32", [](u32 a) { return std::countl_zero(a); });
    table("brev", "b32", [](u32 a) { return reverse(a); });
    table("prmt", "b32", [](u32 low, u32 high, u32 selectors) { return permute(low, high, selectors); });
    table("bfe", "u32", [](u32 a, uint8_t start, uint8_t length) {
        return start < 32 ? a >> start & (length < 32 ? (1u << length) - 1 : ~0u) : 0;
    });
    table("bfe", "s32", [](s32 a, uint8_t start, uint8_t length) {
        int last = start + length < 32 ? start + length - 1 : 31, first = start < last ? start : last;
        return length == 0 ? 0 : s32(u32(a) << (31 - last)) >> (31 - last + first);
    });
    table("shf.l.wrap", "b32",
          [](u32 low, u32 high, u32 by) { return u32((u64(high) << 32 | low) << by % 32 >> 32); });
    table("pack", "b64", [](u32 low, u32 high) { return u64(high) << 32 | low; });
    table("pack", "b32", [](u16 low, u32 high) { return high << 16 | low; });
    table("mov", "pred", [](u32 a) -> u32 { return a != 0; });
    table("not", "pred", [](u32 a) -> u32 { return a == 0; });
    table("and", "pred", [](u32 a, u32 b) -> u32 { return (a != 0) & (b != 0); });
    table("or", "pred", [](u32 a, u32 b) -> u32 { return (a | b) != 0; });
    table("xor", "pred", [](u32 a, u32 b) -> u32 { return (a != 0) != (b != 0); });
}

u32* at(const Instruction& instruction, Warp& warp, int operand) {
    return warp.words<u32>(instruction.operands[operand]);
}

void require(const u32* operand, u32 value, const char* what) {
    for (unsigned lane = 0; lane < LANES; lane++) {
        if (operand[lane] != value) throw Fault{ILLEGAL_ADDRESS, what};
    }
}

void require_all_lanes(const u32* masks) {
    require(masks, ~0u, "a mask that leaves lanes out, which is not modelled");
}

void shuffle(Instruction& instruction, Warp& warp) {
    require(at(instruction, warp, 3), 31, "a shuffle in part of a warp, which is not modelled");
    require_all_lanes(at(instruction, warp, 4));
    Register offered = warp.registers[instruction.operands[1]];
    for (unsigned lane = 0; lane < LANES; lane++)
        at(instruction, warp, 0)[lane] = offered.lanes[at(instruction, warp, 2)[lane] % LANES];
}

void ballot(Instruction& instruction, Warp& warp) {
    require_all_lanes(at(instruction, warp, 2));
    u32 votes = 0;
    for (unsigned lane = 0; lane < LANES; lane++) votes |= u32(at(instruction, warp, 1)[lane] != 0) << lane;
    for (unsigned lane = 0; lane < LANES; lane++) at(instruction, warp, 0)[lane] = votes;
}

template <typename Whole> void unpack(Instruction& instruction, Warp& warp) {
    each_lane(warp.running, [&](unsigned lane) {
        Whole whole = warp.words<Whole>(instruction.operands[2])[lane];
        at(instruction, warp, 0)[lane] = u32(whole);
        at(instruction, warp, 1)[lane] = u32(whole >> 4 * sizeof(Whole));
    });
}

// Time passes only when a thread looks, so that runs repeat. It starts just before the low word wraps.
void read_clock(Instruction& instruction, Warp& warp) {
    // Two seconds, as on a desktop.
    constexpr long long WATCHDOG_CYCLES = 3'000'000'000;
    each_lane(warp.running, [&](unsigned lane) {
        warp.cycles[lane] += warp.cycles_per_reading;
        if (warp.cycles[lane] > WATCHDOG_CYCLES)
            throw Fault{LAUNCH_TIMEOUT, "a launch too long for a watchdog"};
        warp.words<u64>(instruction.operands[0])[lane] = 0xffff0000 + warp.cycles[lane];
    });
}

void add_control(Table& table) {
    auto add = [&](const char* name, Flow flow, uint8_t results, uint8_t wide, Operation operation) {
        table.entries[name] = {operation, {}, flow, wide, results, {}, 0, false, 0, {}};
    };
    Operation nothing = [](Instruction&, Warp&) {};
    add("unpack.b64", Flow::NEXT, 2, 4, unpack<u64>);
    add("unpack.b32", Flow::NEXT, 2, 0, unpack<u32>);
    add("clock", Flow::NEXT, 1, 1, read_clock);
    add("trap", Flow::NEXT, 0, 0, [](Instruction&, Warp&) { throw Fault{LAUNCH_FAILED, "a trap"}; });
    add("bra.uni", Flow::JUMP, 0, 0, nothing);
    add("branch", Flow::BRANCH, 0, 0, nothing);
    add("ret", Flow::RETURN, 0, 0, nothing);
    add("exit", Flow::RETURN, 0, 0, nothing);
    add("bar.warp.sync", Flow::MEET, 0, 0, [](Instruction& instruction, Warp& warp) {
        require_all_lanes(at(instruction, warp, 0));
        warp.begin_epoch();
    });
    add("vote.sync.ballot.b32", Flow::MEET, 1, 0, ballot);
    add("shfl.sync.idx.b32", Flow::MEET, 1, 0, shuffle);
}

Table whole_table() {
    Table table;
    add_wrapping<u32>(table, "b16 u16 s16 b32 u32 s32");
    add_wrapping<u64>(table, "b64 u64 s64");
    add_ordered<u16>(table, "b16 u16");
    add_ordered<s16>(table, "s16");
    add_ordered<u32>(table, "b32 u32");
    add_ordered<s32>(table, "s32");
    add_ordered<u64>(table, "b64 u64");
    add_ordered<s64>(table, "s64");
    add_floats(table);
    add_conversions(table);
    add_bit_operations(table);
    add_control(table);
    return table;
}

} // namespace

Instruction decode(const std::string& opcode) {
    static const Table table = whole_table();
    auto entry = table.entries.find(opcode);
    return entry != table.entries.end() ? entry->second : Instruction{};
}

} // namespace standin::ptx
