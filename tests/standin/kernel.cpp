// Compiled once for each kernel: KERNEL is its name, and KERNEL_FILE its source.

#define STANDIN_KERNELS
#include "device.h"

#include KERNEL_FILE

#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

namespace {

void run(const standin::Kernel&, void* const* arguments) {
    KERNEL(*static_cast<World*>(arguments[0]), *static_cast<Frame*>(arguments[1]),
           *static_cast<Band*>(arguments[2]));
}

const standin::Kernel kernel = {
    NAME_OF(KERNEL), {sizeof(World), sizeof(Frame), sizeof(Band)}, run, standin::Kernel::first};
[[maybe_unused]] const bool added = (standin::Kernel::first = &kernel);

} // namespace
