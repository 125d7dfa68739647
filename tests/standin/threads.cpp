// Runs the threads of a launch as fibers, a block at a time. Each runs until it has to wait for its warp.

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <vector>

#include "standin.h"

namespace standin {
namespace {

constexpr unsigned WARP = 32;
constexpr size_t STACK_BYTES = 256 << 10;
// Two seconds, as on a desktop.
constexpr long long WATCHDOG_CYCLES = 3'000'000'000;
constexpr int FINISHED = -1;

// For __builtin_setjmp, which unlike swapcontext makes no system call.
using Place = void* [5];

struct Fiber {
    std::unique_ptr<char[]> stack{new char[STACK_BYTES]};
    Place place;
    bool started;
    // Where it waits, or FINISHED.
    int line;
    uint64_t offered, received;
    unsigned from;
    long long cycles;
};

std::vector<Fiber> fibers;
Place scheduler;
const Kernel* kernel;
void* const* arguments;
long long cycles_per_reading;
Result outcome;

// The compiler must assume nothing about what a switch of fibers leaves in registers or in memory.
[[gnu::noipa, gnu::no_sanitize_address]] void jump(Place to) { __builtin_longjmp(to, 1); }

[[gnu::noipa, gnu::no_sanitize_address]] void swap(Place from, Place to) {
    if (!__builtin_setjmp(from)) jump(to);
}

void run_thread() {
    kernel->run(*kernel, arguments);
    fibers[threadIdx.x].line = FINISHED;
    swap(fibers[threadIdx.x].place, scheduler);
}

[[gnu::noipa, gnu::no_sanitize_address]] void start(Fiber& fiber) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {fiber.stack.get(), 0, STACK_BYTES};
    makecontext(&context, run_thread, 0);
    fiber.started = true;
    setcontext(&context);
}

[[gnu::noipa, gnu::no_sanitize_address]] void resume(Fiber& fiber) {
    if (__builtin_setjmp(scheduler)) return;
    fiber.started ? jump(fiber.place) : start(fiber);
}

void report(Result result, const char* what) {
    std::fprintf(stderr, "stand-in: %s, in thread %u of block %u of %s\n", what, threadIdx.x, blockIdx.x,
                 kernel->name);
    outcome = result;
}

// Takes a warp to its next meeting, and says whether it has further to go.
bool advance(unsigned first, bool reversed) {
    Fiber* lanes = &fibers[first];
    if (lanes[0].line == FINISHED) return false;
    for (unsigned step = 0; step < WARP && outcome == SUCCESS; step++) {
        threadIdx.x = first + (reversed ? WARP - 1 - step : step);
        resume(fibers[threadIdx.x]);
    }
    uint64_t votes = 0;
    for (unsigned lane = 0; lane < WARP; lane++) votes |= (lanes[lane].offered & 1) << lane;
    for (unsigned lane = 0; lane < WARP && outcome == SUCCESS; lane++) {
        if (lanes[lane].line != lanes[0].line)
            report(LAUNCH_FAILED, "a warp that does not meet in one place");
        if (lanes[lane].cycles > WATCHDOG_CYCLES) report(LAUNCH_TIMEOUT, "a launch too long for a watchdog");
        lanes[lane].received = lanes[lane].from == EVERY_LANE ? votes : lanes[lanes[lane].from].offered;
    }
    return outcome == SUCCESS;
}

} // namespace

void fault(const char* what) {
    report(ILLEGAL_ADDRESS, what);
    jump(scheduler);
    std::abort();
}

uint64_t exchange(unsigned mask, uint64_t value, unsigned from, int line) {
    if (mask != ~0u) fault("a mask that leaves lanes out, which is not modelled");
    Fiber& fiber = fibers[threadIdx.x];
    fiber.line = line;
    fiber.offered = value;
    fiber.from = from == EVERY_LANE ? from : from % WARP;
    swap(fiber.place, scheduler);
    return fiber.received;
}

// Time passes only when a thread looks, so that runs repeat. It starts just before the low word wraps.
long long cycles() { return 0xffff0000 + (fibers[threadIdx.x].cycles += cycles_per_reading); }

Result run_grid(const Kernel& launched, void* const* its_arguments, unsigned blocks, unsigned threads) {
    bool reversed = setting("REVERSE", 0);
    cycles_per_reading = setting("CYCLES_PER_READING", 1 << 20);
    kernel = &launched;
    arguments = its_arguments;
    outcome = SUCCESS;
    gridDim = {blocks, 1, 1};
    blockDim = {threads, 1, 1};
    fibers.resize(std::max<size_t>(fibers.size(), threads));
    for (unsigned block = 0; block < blocks && outcome == SUCCESS; block++) {
        blockIdx.x = reversed ? blocks - 1 - block : block;
        for (Fiber& fiber : fibers) {
            fiber.started = false;
            fiber.line = fiber.from = fiber.cycles = 0;
        }
        for (bool running = true; running;) {
            running = false;
            for (unsigned first = 0; first < threads; first += WARP) {
                running |= advance(reversed ? threads - WARP - first : first, reversed);
            }
        }
    }
    if (setting("COUNT_LOADS", 0)) std::fprintf(stderr, "loads: %lld\n", loads);
    return outcome;
}

} // namespace standin
