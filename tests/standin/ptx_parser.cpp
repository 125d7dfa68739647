// Reads PTX as NVRTC lays it out: one statement to a line, and every function inlined.

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>
#include <sstream>

#include "ptx.h"

namespace standin::ptx {
namespace {

// As a float it is NaN, and as an address it is in no variable.
constexpr uint64_t UNWRITTEN = ~0ull;

const std::map<std::string, Space> DECLARATIONS = {
    {".param", Space::PARAM}, {".shared", Space::SHARED}, {".local", Space::LOCAL}};

std::vector<std::string> words_of(std::string line) {
    line = line.substr(0, line.find("//"));
    if (size_t end = line.find(']'); end != line.npos && line.find('+') == line.npos) line.insert(end, "+0");
    std::replace_if(
        line.begin(), line.end(), [](char letter) { return std::strchr(",;|+[]{}()", letter); }, ' ');
    std::vector<std::string> words;
    std::istringstream stream(line);
    for (std::string word; stream >> word;) words.push_back(word);
    return words;
}

struct Parser {
    Program& program;
    std::map<std::string, uint32_t> named = {{"%tid.x", THREAD}, {"%ctaid.x", BLOCK}, {"%nctaid.x", BLOCKS}};
    std::set<std::string> undefined = {};

    uint32_t register_of(const std::string& word) {
        auto [entry, is_new] = named.try_emplace(word, program.registers.size());
        if (!is_new) return entry->second;
        bool is_number = std::isdigit(word[0]) || word[0] == '-', is_float = word.rfind("0f", 0) == 0;
        bool is_plain = word[0] == '%' && word.find_first_not_of("%SPLprsdf0123456789") == word.npos;
        program.registers.push_back(is_float    ? std::stoull(word.substr(2), nullptr, 16)
                                    : is_number ? std::stoull(word)
                                                : UNWRITTEN);
        if (!is_number && !is_plain) undefined.insert(word);
        return entry->second;
    }

    void define(const std::string& name, uint64_t value) {
        uint32_t index = register_of(name);
        program.registers[index] = value;
        undefined.erase(name);
    }

    // Such as `.shared .align 4 .b8 name[512]`.
    bool declare(Space space, const std::vector<std::string>& words) {
        if (words.size() < 6 || words[3] != ".b8") return false;
        program.variables.push_back({space, std::stoull(words[5]), std::stoull(words[2])});
        define(words[4], uint64_t(program.variables.size()) << VARIABLE_SHIFT);
        return true;
    }

    bool add_instruction(std::vector<std::string> words, const std::string& line) {
        // These forms get opcodes of their own.
        if (words[0][0] == '@' && words.size() == 3 && words[1] == "bra") {
            words = {"branch_if", words[2], words[0].substr(1)};
        } else if (words.back() == "%clock64") {
            words = {"clock", words[1]};
        } else if (words[0] == "mov.b64" && words.size() == 4) {
            words[0] = line.find('{') < line.find('%') ? "unpack" : "pack";
        }
        Instruction instruction = decode(words[0]);
        if (!instruction.operation || words.size() > 1 + instruction.operands.size()) return false;
        std::transform(words.begin() + 1, words.end(), instruction.operands.begin(),
                       [&](const std::string& word) { return register_of(word); });
        program.instructions.push_back(instruction);
        return true;
    }

    bool read(const std::string& line) {
        std::vector<std::string> words = words_of(line);
        if (words.empty()) return true;
        if (auto space = DECLARATIONS.find(words[0]); space != DECLARATIONS.end())
            return declare(space->second, words);
        if (words[0].back() == ':') {
            define(words[0].substr(0, words[0].size() - 1), program.instructions.size());
            return true;
        }
        return words[0][0] == '.' || add_instruction(words, line);
    }
};

} // namespace

bool parse(const std::string& text, Program& program) {
    Parser parser = {program};
    program.registers.resize(parser.named.size());
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (parser.read(line)) continue;
        std::fprintf(stderr, "stand-in: PTX that is not modelled: %s\n", line.c_str());
        return false;
    }
    for (const std::string& name : parser.undefined)
        std::fprintf(stderr, "stand-in: a name in the PTX that is not modelled: %s\n", name.c_str());
    return parser.undefined.empty();
}

} // namespace standin::ptx
