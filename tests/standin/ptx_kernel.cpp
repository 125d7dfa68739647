// Runs a program as one thread of a launch.

#include <map>

#include "ptx.h"

namespace standin::ptx {
namespace {

struct Interpreted : Kernel {
    Program program;
    // They are kept here because a fault leaves a fiber without unwinding it.
    mutable std::map<unsigned, Thread> threads;
    // By thread and variable.
    mutable std::map<std::pair<unsigned, size_t>, std::vector<char>> memory;

    char* storage_of(size_t index, void* const* arguments) const {
        const Variable& variable = program.variables[index];
        if (variable.space == Space::PARAM) return static_cast<char*>(arguments[index]);
        unsigned owner = variable.space == Space::LOCAL ? threadIdx.x : 0;
        // New memory holds NaNs.
        return memory.try_emplace({owner, index}, variable.size, '\xff').first->second.data();
    }

    Thread& start(void* const* arguments) const {
        Thread& thread = threads[threadIdx.x] = {program.registers, {}, &program.variables, 0};
        thread.registers[THREAD] = threadIdx.x;
        thread.registers[BLOCK] = blockIdx.x;
        thread.registers[BLOCKS] = gridDim.x;
        for (size_t index = 0; index < program.variables.size(); index++)
            thread.storage.push_back(storage_of(index, arguments));
        return thread;
    }
};

void run(const Kernel& kernel, void* const* arguments) {
    const auto& interpreted = static_cast<const Interpreted&>(kernel);
    for (Thread& thread = interpreted.start(arguments); thread.position != RETURNED;) {
        const Instruction& instruction = interpreted.program.instructions[thread.position++];
        instruction.operation(instruction, thread);
    }
}

} // namespace

const Kernel* interpret(const std::string& text, const Kernel& compiled) {
    Program program;
    if (!parse(text, program)) return nullptr;
    auto* kernel = new Interpreted{compiled, std::move(program), {}, {}};
    kernel->run = run;
    return kernel;
}

} // namespace standin::ptx
