// Prints the PTX of a CUDA file: nvrtc FILE [OPTION]...

#include <nvrtc.h>

#include <iostream>
#include <string>

int main(int count, char** arguments) {
    if (count < 2) return 2;
    std::string source = "#include \"" + std::string(arguments[1]) + "\"\n";
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, source.c_str(), "kernel", 0, nullptr, nullptr) != NVRTC_SUCCESS)
        return 1;
    nvrtcResult result = nvrtcCompileProgram(program, count - 2, arguments + 2);

    auto text = [&](auto get_size, auto get) {
        size_t size = 1;
        get_size(program, &size);
        std::string buffer(size, '\0');
        get(program, buffer.data());
        return std::string(buffer.c_str());
    };
    // Warnings fail too.
    std::string log = text(nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (result != NVRTC_SUCCESS || !log.empty()) {
        std::cerr << log << "\n" << nvrtcGetErrorString(result) << "\n";
        return 1;
    }
    return !(std::cout << text(nvrtcGetPTXSize, nvrtcGetPTX) << std::flush);
}
