// Runs a launch a block at a time. The warps of a block take turns, each from one meeting of its lanes to the next.

#include <algorithm>
#include <cstdio>

#include "ptx.h"

namespace standin::ptx {
namespace {

constexpr u32 EVERY_LANE = ~0u;

struct Scheduled : Warp {
    // Of each lane's next instruction.
    u32 positions[LANES];
    // The lanes that wait at a meeting, and those that have returned.
    u32 waiting, finished;
    std::vector<char> local;
};

struct Launch {
    Program& program;
    bool is_reversed = setting("REVERSE", 0);

    static void select(Scheduled& warp, u32 lanes) {
        warp.running = lanes;
        for (unsigned lane = 0; lane < LANES; lane++) warp.mask.lanes[lane] = 0 - (lanes >> lane & 1);
    }

    static void move(Scheduled& warp, u32 lanes, u32 to) {
        for (unsigned lane = 0; lane < LANES; lane++)
            warp.positions[lane] = lanes >> lane & 1 ? to : warp.positions[lane];
    }

    // The lanes among `lanes` that are furthest behind, and their position.
    static std::pair<u32, u32> hindmost(const Scheduled& warp, u32 lanes) {
        u32 least = ~0u, found = 0;
        for (unsigned lane = 0; lane < LANES; lane++)
            least = std::min(least, warp.positions[lane] | ((lanes >> lane & 1) - 1));
        for (unsigned lane = 0; lane < LANES; lane++) found |= u32(warp.positions[lane] == least) << lane;
        return {found & lanes, least};
    }

    // Runs the selected lanes until they part, wait, end, or reach `others`, where more lanes may join them.
    void run_together(Scheduled& warp, u32 position, u32 others) {
        for (Instruction* instructions = program.instructions.data(); position < others;) {
            Instruction& instruction = instructions[position++];
            switch (instruction.flow) {
            case Flow::NEXT: instruction.operation(instruction, warp); break;
            case Flow::JUMP: position = instruction.operands[0]; break;
            case Flow::BRANCH: {
                const u32* votes = warp.words<u32>(instruction.operands[1]);
                u32 taken = 0;
                for (unsigned lane = 0; lane < LANES; lane++) taken |= u32(votes[lane] != 0) << lane;
                taken &= warp.running;
                if (taken == warp.running) {
                    position = instruction.operands[0];
                } else if (taken != 0) {
                    move(warp, warp.running, position);
                    return move(warp, taken, instruction.operands[0]);
                }
                break;
            }
            case Flow::MEET: warp.waiting |= warp.running; return move(warp, warp.running, position - 1);
            case Flow::RETURN: warp.finished |= warp.running; return;
            }
        }
        move(warp, warp.running, position);
    }

    // Takes a warp through its next meeting, and says whether it has further to go.
    bool advance(Scheduled& warp) {
        u32 end = program.instructions.size();
        while (u32 ready = ~(warp.waiting | warp.finished)) {
            auto [lanes, position] = hindmost(warp, ready);
            if (position >= end) throw Fault{LAUNCH_FAILED, "a lane that runs past the end"};
            select(warp, lanes);
            run_together(warp, position, std::min(end, hindmost(warp, ready & ~lanes).second));
        }
        if (warp.finished == EVERY_LANE) return false;
        auto [lanes, position] = hindmost(warp, warp.waiting);
        if (lanes != EVERY_LANE) throw Fault{LAUNCH_FAILED, "a warp that does not meet in one place"};
        select(warp, EVERY_LANE);
        program.instructions[position].operation(program.instructions[position], warp);
        move(warp, EVERY_LANE, position + 1);
        warp.waiting = 0;
        return true;
    }

    // New memory holds NaNs.
    void start(Scheduled& warp, unsigned first_thread, unsigned block, unsigned blocks,
               std::vector<std::vector<char>>& common) const {
        warp.registers = program.registers;
        for (unsigned lane = 0; lane < LANES; lane++) {
            warp.registers[THREAD].lanes[lane] = first_thread + lane;
            warp.registers[BLOCK].lanes[lane] = block;
            warp.registers[BLOCKS].lanes[lane] = blocks;
            warp.positions[lane] = warp.cycles[lane] = 0;
        }
        warp.waiting = warp.finished = 0;
        warp.begin_epoch();
        warp.cycles_per_reading = setting("CYCLES_PER_READING", 1 << 20);
        size_t local_bytes = 0;
        for (const Variable& variable : program.variables)
            local_bytes += variable.space == Space::LOCAL ? variable.size : 0;
        warp.local.assign(LANES * local_bytes, '\xff');
        warp.storage.clear();
        char* local = warp.local.data();
        for (const Variable& variable : program.variables) {
            bool is_local = variable.space == Space::LOCAL;
            char* bytes = is_local ? local : common[warp.storage.size()].data();
            warp.storage.push_back({variable, bytes, is_local ? local_bytes : 0});
            local += is_local ? variable.size : 0;
        }
    }
};

} // namespace

Result run_grid(Program& program, std::vector<std::vector<char>>& arguments, unsigned blocks,
                unsigned threads) {
    static std::vector<Scheduled> warps;
    Launch launch = {program};
    warps.resize(threads / LANES);
    for (Instruction& instruction : program.instructions) instruction.allocation = {};
    unsigned block = 0, warp = 0;
    try {
        for (unsigned step = 0; step < blocks; step++) {
            block = launch.is_reversed ? blocks - 1 - step : step;
            // By variable: the arguments, and then the block's shared memory.
            std::vector<std::vector<char>> common = arguments;
            while (common.size() < program.variables.size())
                common.emplace_back(program.variables[common.size()].size, '\xff');
            for (warp = 0; warp < warps.size(); warp++)
                launch.start(warps[warp], warp * LANES, block, blocks, common);
            for (bool running = true; running;) {
                running = false;
                for (unsigned turn = 0; turn < warps.size(); turn++) {
                    warp = launch.is_reversed ? warps.size() - 1 - turn : turn;
                    running |= launch.advance(warps[warp]);
                }
            }
        }
    } catch (const Fault& fault) {
        std::fprintf(stderr, "stand-in: %s, in warp %u of block %u of %s\n", fault.what, warp, block,
                     program.name.c_str());
        return fault.result;
    }
    if (setting("COUNT_LOADS", 0)) std::fprintf(stderr, "loads: %lld\n", loads);
    return SUCCESS;
}

} // namespace standin::ptx
