// Reads PTX as LLVM lays it out: no statement spans lines, and every function is inlined.

#include <algorithm>
#include <cstdio>
#include <map>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "ptx.h"

namespace standin::ptx {
namespace {

using Words = std::vector<std::string>;

// As a float it is NaN, and as an address it is in no variable.
constexpr u64 UNWRITTEN = ~0ull;

const std::map<std::string, Space> DECLARATIONS = {
    {".param", Space::PARAM}, {".shared", Space::SHARED}, {".local", Space::LOCAL}};
const std::map<std::string, Special> SPECIAL_NAMES = {
    {"%tid.x", THREAD}, {"%ctaid.x", BLOCK}, {"%nctaid.x", BLOCKS}};

Words words_of(const std::string& line) {
    const char* separators = " \t,;+[]{}()";
    Words words;
    for (size_t end = 0, start; (start = line.find_first_not_of(separators, end)) != line.npos;) {
        end = line.find_first_of(separators, start);
        words.push_back(line.substr(start, end - start));
    }
    return words;
}

bool is_wide(const std::string& name) { return name.starts_with("%rd") || name.starts_with("%SP"); }

struct Statement {
    Instruction instruction;
    Words operands;
    // Of the straight run of instructions that it is in.
    size_t run;
};

// What a register is needed for.
struct Life {
    size_t run, last_use;
    // Whether it is written and read within one run, so that it needs no place of its own.
    bool is_brief;
};

struct Parser {
    Program& program;
    std::vector<Statement> statements = {};
    size_t run = 0;
    // Labels and variables.
    std::unordered_map<std::string, u64> values = {};
    // By name and width.
    std::unordered_map<std::string, u32> places[2] = {};

    // Such as `.shared .align 4 .b8 name[512]`.
    bool declare(Space space, const Words& words) {
        if (words.size() < 6 || words[3] != ".b8") return false;
        program.variables.push_back({space, std::stoull(words[5]), std::stoull(words[2])});
        return values.emplace(words[4], u64(program.variables.size()) << VARIABLE_SHIFT).second;
    }

    bool add_access(Words words, const std::string& line) {
        size_t address = words_of(line.substr(0, line.find('['))).size();
        int32_t offset = 0;
        if (line.find('+') != line.npos) {
            offset = std::stoi(words[address + 1]);
            words.erase(words.begin() + address + 1);
        }
        const std::string& data = words[address == 1 ? 2 : 1];
        Instruction instruction = decode_access(words[0], is_wide(data) || words[0].ends_with("64"));
        instruction.offset = offset;
        return add(instruction, words);
    }

    bool add_instruction(Words words, const std::string& line) {
        if (line.find('[') != line.npos) return add_access(words, line);
        // These forms get opcodes of their own.
        if (words[0][0] == '@' && words.size() == 3 && words[1] == "bra") {
            if (words[0][1] == '!') {
                add(decode("not.pred"), {"", "%negated", words[0].substr(2)});
                words[0] = "@%negated";
            }
            words = {"branch", words[2], words[0].substr(1)};
        } else if (words[0] == "trap") {
            words.resize(1);
        } else if (words.back() == "%clock64") {
            words = {"clock", words[1]};
        } else if (words[0].starts_with("mov.b") && words.size() == 4) {
            words[0].replace(0, 3, line.find('{') < line.find('%') ? "unpack" : "pack");
        }
        return add(decode(words[0]), words);
    }

    bool add(Instruction instruction, const Words& words) {
        if (!instruction.operation || words.size() > 1 + instruction.operands.size()) return false;
        for (size_t index = 1; index < words.size(); index++) {
            if (words[index][0] == '%' && is_wide(words[index]) != (instruction.wide >> (index - 1) & 1))
                return false;
        }
        statements.push_back({instruction, {words.begin() + 1, words.end()}, run});
        run += instruction.flow != Flow::NEXT;
        return true;
    }

    bool read(const std::string& line) {
        Words words = words_of(line);
        if (words.empty()) return true;
        if (auto space = DECLARATIONS.find(words[0]); space != DECLARATIONS.end())
            return declare(space->second, words);
        if (words[0].back() == ':') {
            run++;
            return values.emplace(words[0].substr(0, words[0].size() - 1), statements.size()).second;
        }
        if (words[0] == ".reg") values.emplace(words.back(), UNWRITTEN);
        if (words.size() == 3 && words[1] == ".entry") program.name = words[2];
        if (words[0] == ".maxntid") program.most_threads = std::stoi(words[1]);
        return words[0][0] == '.' || add_instruction(words, line);
    }

    u32 new_register(bool wide, u64 value) {
        u32 index = program.registers.size();
        program.registers.resize(index + 1 + wide);
        if (wide) std::fill_n(reinterpret_cast<u64*>(&program.registers[index]), LANES, value);
        else std::fill_n(program.registers[index].lanes, LANES, u32(value));
        return index;
    }

    // It throws if `word` is neither a register, a number nor a known name.
    u64 first_value(const std::string& word) {
        if (word == "_" || (word[0] == '%' && word.find('.') == word.npos)) return UNWRITTEN;
        if (word.starts_with("0f")) return std::stoull(word.substr(2), nullptr, 16);
        return std::isdigit(word[0]) || word[0] == '-' ? std::stoull(word, nullptr, 0) : values.at(word);
    }

    std::unordered_map<std::string, Life> lives() const {
        std::unordered_map<std::string, Life> found;
        for (size_t at = 0; at < statements.size(); at++) {
            const auto& [instruction, operands, own_run] = statements[at];
            // Its inputs first, which it reads before it writes.
            for (size_t index = operands.size(); index-- > 0;) {
                Life first = {own_run, at, index < instruction.results};
                Life& life = found.try_emplace(operands[index], first).first->second;
                life = {life.run, at, life.is_brief && life.run == own_run};
            }
        }
        return found;
    }

    // Most registers are brief. They share a few places, which keeps a warp within the processor's cache.
    void place_operands() {
        std::unordered_map<std::string, Life> life_of = lives();
        std::vector<u32> spare[2];
        for (size_t at = 0; at < statements.size(); at++) {
            auto& [instruction, operands, own_run] = statements[at];
            bool has_label = instruction.flow == Flow::JUMP || instruction.flow == Flow::BRANCH;
            if (has_label) instruction.operands[0] = values.at(operands[0]);
            for (size_t index = has_label; index < operands.size(); index++) {
                const std::string& word = operands[index];
                bool wide = instruction.wide >> index & 1;
                auto [place, is_new] = places[wide].try_emplace(word);
                if (is_new && SPECIAL_NAMES.count(word)) {
                    place->second = SPECIAL_NAMES.at(word);
                } else if (is_new && life_of[word].is_brief && !spare[wide].empty()) {
                    place->second = spare[wide].back();
                    spare[wide].pop_back();
                } else if (is_new) {
                    place->second = new_register(wide, first_value(word));
                }
                instruction.operands[index] = place->second;
            }
            for (size_t index = 0; index < operands.size(); index++) {
                Life& life = life_of[operands[index]];
                if (life.last_use == at && std::exchange(life.is_brief, false))
                    spare[instruction.wide >> index & 1].push_back(instruction.operands[index]);
            }
            program.instructions.push_back(instruction);
        }
    }
};

} // namespace

bool parse(std::string text, Program& program) {
    Parser parser = {program};
    program.registers.resize(SPECIALS);
    std::replace(text.begin(), text.end(), ';', '\n');
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (parser.read(line)) continue;
        std::fprintf(stderr, "stand-in: PTX that is not modelled: %s\n", line.c_str());
        return false;
    }
    try {
        parser.place_operands();
    } catch (const std::out_of_range&) {
        std::fprintf(stderr, "stand-in: a name that is not modelled, in instruction %zu\n",
                     program.instructions.size());
        return false;
    }
    return !program.name.empty();
}

} // namespace standin::ptx
