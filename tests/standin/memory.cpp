// Device memory: one range of addresses that are never used twice, with a closed page after each allocation.

#include <sys/mman.h>

#include <map>

#include "standin.h"

namespace standin {
namespace {

constexpr size_t RANGE = size_t(1) << 38;
// A multiple of every page size.
constexpr size_t PAGE = 1 << 16;

char* const start = static_cast<char*>(mmap(nullptr, RANGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
size_t handed_out = 0, in_use = 0;
std::map<const char*, size_t> allocations;

size_t whole_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

} // namespace

size_t total_memory() { return setting("MEMORY", 16ll << 30); }

void* allocate(size_t bytes) {
    size_t pages = whole_pages(bytes);
    if (start == MAP_FAILED || in_use + bytes > total_memory() || handed_out + pages + PAGE > RANGE)
        return nullptr;
    char* address = start + handed_out;
    if (mprotect(address, pages, PROT_READ | PROT_WRITE) != 0) return nullptr;
    std::memset(address, 0xff, bytes);
    handed_out += pages + PAGE;
    in_use += bytes;
    allocations[address] = bytes;
    return address;
}

bool release(void* address) {
    auto allocation = allocations.extract(static_cast<char*>(address));
    if (!allocation) return false;
    in_use -= allocation.mapped();
    mmap(address, whole_pages(allocation.mapped()), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
         0);
    return true;
}

Range allocation_at(const void* address) {
    auto after = allocations.upper_bound(static_cast<const char*>(address));
    if (after == allocations.begin()) return {};
    --after;
    return {after->first, after->second};
}

bool is_allocated(const void* address, size_t bytes) {
    auto [first, length] = allocation_at(address);
    return first && static_cast<const char*>(address) + bytes <= first + length;
}

} // namespace standin
