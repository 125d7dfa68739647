// The calls of the CUDA driver API that louver makes.
//
// Streams are as lazy as the API allows: work runs only when the host waits for something that depends on it.
// So a missing wait reads stale memory every time, where a GPU would do so now and then.

#include <chrono>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ptx.h"
#include "standin.h"

using namespace standin;
using ptx::Program;

namespace {

using Clock = std::chrono::steady_clock;

thread_local void* current_context = nullptr;

struct Queue {
    void* context = current_context;
    std::deque<std::function<void()>> waiting;
    size_t done = 0;

    size_t end() const { return done + waiting.size(); }

    void run_to(size_t position) {
        while (done < position) {
            auto work = std::move(waiting.front());
            waiting.pop_front();
            done++;
            work();
        }
    }
};

using Stream = std::shared_ptr<Queue>;

struct Event {
    void* context;
    bool timed;
    // Of the latest recording.
    Stream stream;
    size_t position;
    std::shared_ptr<Clock::time_point> time;

    void wait() const {
        if (stream) stream->run_to(position);
    }

    bool is_done() const { return stream->done >= position; }
};

constexpr int MULTIPROCESSORS = 2;

std::mutex mutex;
bool initialised = false;
// A fault in a kernel spoils the context for good.
Result sticky = SUCCESS;
std::map<const char*, size_t> pinned;
std::map<std::string, long long> calls;

// Runs one call of the API, unless STANDIN_FAIL names it.
template <typename Body> int call(const std::string& name, Body body) {
    std::lock_guard lock(mutex);
    const char* failing = std::getenv("STANDIN_FAIL");
    if (failing && name == failing && calls[name]++ >= setting("FAIL_AFTER", 0)) {
        return setting("FAIL_WITH", LAUNCH_FAILED);
    }
    return body();
}

Result check_device(int device) {
    return !initialised                                    ? NOT_INITIALIZED
           : device >= 0 && device < setting("DEVICES", 1) ? SUCCESS
                                                           : INVALID_DEVICE;
}

bool is_pinned(const char* address, size_t bytes) {
    auto after = pinned.upper_bound(address);
    return after != pinned.begin() && (--after, address + bytes <= after->first + after->second);
}

void misuse(const char* what) {
    std::fprintf(stderr, "stand-in: %s\n", what);
    sticky = ILLEGAL_ADDRESS;
}

// Queues `work` on a range of device memory, which must still be there when its turn comes.
Result on_memory(Stream* stream, const char* address, size_t bytes, std::function<void()> work) {
    if (!is_allocated(address, bytes)) return INVALID_VALUE;
    (*stream)->waiting.push_back(
        [=] { is_allocated(address, bytes) ? work() : misuse("a use of freed memory"); });
    return SUCCESS;
}

} // namespace

#define API extern "C" [[gnu::visibility("default")]] int
#define CALL(...)                                                                                            \
    return call(__func__, [&]() -> int {                                                                     \
        __VA_ARGS__;                                                                                         \
        return SUCCESS;                                                                                      \
    })
#define ON_DEVICE(device, ...) CALL(if (Result problem = check_device(device)) return problem; __VA_ARGS__)
#define IN_CONTEXT(...)                                                                                      \
    CALL(if (!current_context) return INVALID_CONTEXT; if (sticky) return sticky; __VA_ARGS__)

API cuDriverGetVersion(int* version) { ON_DEVICE(0, *version = setting("VERSION", 12000)); }
API cuInit(unsigned) { CALL(if (setting("DEVICES", 1) == 0) return NO_DEVICE; initialised = true); }

API cuGetErrorString(int error, const char** text) {
    static const std::map<int, const char*> TEXTS = {
        {OUT_OF_MEMORY, "no memory is left"},
        {NO_DEVICE, "there is no device"},
        {ILLEGAL_ADDRESS, "an illegal address"},
        {LAUNCH_FAILED, "a launch failed"},
    };
    *text = TEXTS.count(error) ? TEXTS.at(error) : nullptr;
    return *text ? SUCCESS : INVALID_VALUE;
}

API cuDeviceGetCount(int* count) { ON_DEVICE(0, *count = setting("DEVICES", 1)); }
API cuDeviceGet(int* device, int ordinal) { ON_DEVICE(ordinal, *device = ordinal); }
API cuDeviceTotalMem_v2(size_t* bytes, int device) { ON_DEVICE(device, *bytes = total_memory()); }

API cuDeviceGetName(char* name, int length, int device) {
    ON_DEVICE(device, std::snprintf(name, length, "stand-in %d (not a GPU)", device));
}

API cuDeviceGetAttribute(int* value, int attribute, int device) {
    enum { MULTIPROCESSOR_COUNT = 16, COMPUTE_MODE = 20 };
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, MEMORY_POOLS = 115 };
    const std::map<int, long long> values = {
        {MULTIPROCESSOR_COUNT, MULTIPROCESSORS},
        {COMPUTE_MODE, setting("COMPUTE_MODE", 0)},
        {CAPABILITY_MAJOR, setting("CAPABILITY", 75) / 10},
        {CAPABILITY_MINOR, setting("CAPABILITY", 75) % 10},
        {MEMORY_POOLS, setting("POOLS", 1)},
    };
    ON_DEVICE(device, if (!values.count(attribute)) return INVALID_VALUE; *value = values.at(attribute));
}

API cuDevicePrimaryCtxRetain(uintptr_t* context, int device) { ON_DEVICE(device, *context = device + 1); }
API cuDevicePrimaryCtxRelease_v2(int device) { ON_DEVICE(device); }
API cuCtxGetCurrent(void** context) { CALL(*context = current_context); }
API cuCtxSetCurrent(void* context) { CALL(current_context = context); }

API cuModuleLoadData(Program** module, const char* text) {
    IN_CONTEXT({
        auto program = std::make_unique<Program>();
        if (!ptx::parse(text, *program)) return INVALID_PTX;
        *module = program.release();
    });
}

API cuModuleUnload(Program* module) { IN_CONTEXT(delete module); }

API cuModuleGetFunction(Program** function, Program* module, const char* name) {
    IN_CONTEXT(if (module->name != name) return NOT_FOUND; *function = module);
}

API cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Program*, int, size_t, unsigned) {
    IN_CONTEXT(*blocks = 2);
}

API cuStreamCreate(Stream** stream, unsigned) { IN_CONTEXT(*stream = new Stream(new Queue)); }
API cuStreamSynchronize(Stream* stream) { IN_CONTEXT((*stream)->run_to((*stream)->end()); return sticky); }
API cuStreamDestroy_v2(Stream* stream) { IN_CONTEXT((*stream)->run_to((*stream)->end()); delete stream); }

API cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
    IN_CONTEXT((*stream)->waiting.push_back([recorded = *event] { recorded.wait(); }));
}

API cuEventCreate(Event** event, unsigned flags) {
    constexpr unsigned DISABLE_TIMING = 2;
    IN_CONTEXT(*event = new Event{current_context, !(flags & DISABLE_TIMING), nullptr, 0, nullptr});
}

API cuEventDestroy_v2(Event* event) { IN_CONTEXT(delete event); }
API cuEventSynchronize(Event* event) { IN_CONTEXT(event->wait(); return sticky); }

API cuEventRecord(Event* event, Stream* stream) {
    IN_CONTEXT({
        if (event->context != (*stream)->context) return INVALID_HANDLE;
        auto time = std::make_shared<Clock::time_point>();
        (*stream)->waiting.push_back([time] { *time = Clock::now(); });
        *event = {event->context, event->timed, *stream, (*stream)->end(), time};
    });
}

API cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    IN_CONTEXT({
        if (!start->timed || !end->timed || !start->time || !end->time) return INVALID_HANDLE;
        if (!start->is_done() || !end->is_done()) return NOT_READY;
        *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
    });
}

API cuMemAlloc_v2(void** address, size_t bytes) {
    IN_CONTEXT({
        if (bytes == 0) return INVALID_VALUE;
        *address = allocate(bytes);
        if (!*address) return OUT_OF_MEMORY;
    });
}

API cuMemAllocAsync(void** address, size_t bytes, Stream*) { return cuMemAlloc_v2(address, bytes); }
API cuMemFree_v2(void* address) { IN_CONTEXT(if (!release(address)) return INVALID_VALUE); }

API cuMemFreeAsync(char* address, Stream* stream) {
    // At once, so that the memory is there for the next allocation.
    IN_CONTEXT((*stream)->run_to((*stream)->end()); if (!release(address)) return INVALID_VALUE);
}

API cuMemHostAlloc(char** address, size_t bytes, unsigned) {
    IN_CONTEXT({
        *address = static_cast<char*>(std::memset(new char[bytes], 0xff, bytes));
        pinned[*address] = bytes;
    });
}

API cuMemFreeHost(char* address) {
    IN_CONTEXT(if (!pinned.erase(address)) return INVALID_VALUE; delete[] address);
}

API cuMemsetD8Async(char* address, unsigned char value, size_t bytes, Stream* stream) {
    IN_CONTEXT(return on_memory(stream, address, bytes, [=] { std::memset(address, value, bytes); }));
}

API cuMemcpyHtoDAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
    IN_CONTEXT({
        if (is_pinned(from, bytes)) {
            return on_memory(stream, to, bytes, [=] { std::memcpy(to, from, bytes); });
        }
        // Pageable memory is staged before the call returns.
        auto staged = std::make_shared<std::vector<char>>(from, from + bytes);
        return on_memory(stream, to, bytes, [=] { std::memcpy(to, staged->data(), bytes); });
    });
}

API cuMemcpyDtoHAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
    IN_CONTEXT({
        // A GPU would accept pageable memory, but make the host wait for the copy.
        if (!is_pinned(to, bytes)) return INVALID_VALUE;
        return on_memory(stream, from, bytes, [=] {
            if (!is_pinned(to, bytes)) return misuse("a download into freed memory");
            std::memcpy(to, from, bytes);
        });
    });
}

API cuLaunchKernel(Program* kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                   unsigned block_y, unsigned block_z, unsigned, Stream* stream, char** arguments, void**) {
    IN_CONTEXT({
        if ((*stream)->context != current_context) return INVALID_HANDLE;
        if (blocks == 0 || threads == 0 || threads > kernel->most_threads || threads % 32 != 0) return INVALID_VALUE;
        if (grid_y * grid_z * block_y * block_z != 1) return INVALID_VALUE;
        std::vector<std::vector<char>> copies;
        for (const ptx::Variable& variable : kernel->variables) {
            if (variable.space != ptx::Space::PARAM) continue;
            const char* argument = *arguments++;
            copies.emplace_back(argument, argument + variable.size);
        }
        (*stream)->waiting.push_back([=]() mutable {
            if (calls["run"]++ == setting("FAULT_IN_LAUNCH", -1)) sticky = LAUNCH_FAILED;
            if (!sticky) sticky = ptx::run_grid(*kernel, copies, blocks, threads);
        });
    });
}
