// Maps the counts of basic blocks to source lines.
//
// A line's count is the highest count of its instructions, summed over the places where it was inlined.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <ktest/ptx/parse.hpp>
#include <ktest/ptx/source_lines.hpp>
#include <ktest/sim/tools/coverage/recorder.hpp>
#include <ktest/sim/tools/coverage/tracefile.hpp>
#include <ktest/sim/tools/report/source_places.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::sim::tools::coverage {

/// One inlined copy of a line, or the function itself.
struct line_copy {
  std::uint64_t* unwritten_count;
  std::vector<std::uint32_t> statements{};
  bool has_run = false;
};

struct function_counters {
  std::vector<std::uint64_t> by_instruction;
  std::vector<std::uint32_t> blocks;  // for each statement, the first instruction of its basic block
  std::vector<line_copy> lines;
};

class recorder {
 public:
  /// Never destroyed, since modules are unloaded after the program's destructors.
  [[nodiscard]] static recorder& instance() {
    static recorder& only = *new recorder;
    return only;
  }

  std::string path;
  place_counts unwritten;
  bool has_news = false;
  std::map<std::pair<std::uint64_t, const function*>, function_counters> functions;  // by the kernel's serial

  [[nodiscard]] std::vector<line_copy> lines_of(const ptx::definition& function, ptx::source_map& map) {
    std::vector<line_copy> copies;
    std::map<std::string, std::size_t> indices;             // of the copies, by their line and its callers
    std::map<std::uint64_t, std::size_t> first_statements;  // by their place
    std::vector<std::vector<std::size_t>> copies_at(function.body.size());
    for (std::uint32_t statement = 0; statement < function.body.size(); ++statement) {
      if (function.body[statement].what != ptx::statement::kind::instruction) continue;
      const std::uint32_t place = map.place_of(function, statement);
      const auto [first, is_new] = first_statements.emplace(place, statement);
      if (is_new) {
        const std::vector<ptx::source_line> chain = map.lines_of(place);
        if (first_statements.size() == 1 && !chain.empty() && is_users(chain.back()))
          copies.push_back(
              {&unwritten[{file_of(chain.back()), std::string(function.name), chain.back().line}], {statement}});
        std::string key;
        for (auto each = chain.rbegin(); each != chain.rend(); ++each) {
          key += each->file + ":" + std::to_string(each->line) + " ";
          if (each->is_uncertain || !is_users(*each)) continue;
          const auto [copy, is_first] = indices.emplace(key, copies.size());
          if (is_first) copies.push_back({&unwritten[{file_of(*each), "", each->line}]});
          copies_at[statement].push_back(copy->second);
        }
      }
      for (const std::size_t copy : copies_at[first->second]) copies[copy].statements.push_back(statement);
    }
    has_news = true;
    return copies;
  }

 private:
  [[nodiscard]] static bool is_users(const ptx::source_line& place) {
    return place.line != 0 && !report::is_system_header(place.file);
  }
  [[nodiscard]] static std::string file_of(const ptx::source_line& place) { return support::normal_path(place.file); }
};

inline void add_probes(code& body) {
  const auto begin_block = [&](std::int64_t index) {
    if (static_cast<std::size_t>(index) >= body.instructions.size()) return;
    instruction& first = body.instructions[static_cast<std::size_t>(index)];
    first.has_probe = true;
    first.is_plain = false;
  };
  begin_block(0);
  std::int64_t next = 0;
  for (const instruction& each : body.instructions) {
    ++next;
    if (each.control != control_flow::next) begin_block(next);
    if (each.control == control_flow::branch) begin_block(each.immediate);
  }
  for (const std::vector<std::int64_t>& table : body.branch_tables) {
    for (const std::int64_t target : table) begin_block(target);
  }
}

void set_file(const std::string& path) { recorder::instance().path = path; }

std::uint64_t* counters_for(const kernel& entry, const function& callee) {
  function_counters& own = recorder::instance().functions[{entry.serial, &callee}];
  if (!own.by_instruction.empty()) return own.by_instruction.data();
  code& body = *callee.decoded;
  add_probes(body);
  // The last counter stays 0, for statements that no instruction stands for.
  own.by_instruction.resize(body.instructions.size() + 1);
  own.blocks.resize(callee.source().body.size() + 1, static_cast<std::uint32_t>(body.instructions.size()));
  for (std::uint32_t index = 0, block = 0; index < body.instructions.size(); ++index) {
    const instruction& each = body.instructions[index];
    if (each.has_probe) block = index;
    if (each.starts_statement != 0) own.blocks[each.statement] = block;
  }
  ptx::source_map map(callee.self->home->parsed);
  own.lines = recorder::instance().lines_of(callee.source(), map);
  return own.by_instruction.data();
}

void add_counters(const kernel& entry) {
  recorder& all = recorder::instance();
  bool has_new_line = false;
  for (auto each = all.functions.lower_bound({entry.serial, nullptr});
       each != all.functions.end() && each->first.first == entry.serial; ++each) {
    function_counters& own = each->second;
    for (line_copy& copy : own.lines) {
      std::uint64_t most = 0;
      for (const std::uint32_t statement : copy.statements)
        most = std::max(most, own.by_instruction[own.blocks[statement]]);
      *copy.unwritten_count += most;
      has_new_line |= most != 0 && !std::exchange(copy.has_run, true);
    }
    std::fill(own.by_instruction.begin(), own.by_instruction.end(), 0);
  }
  all.has_news = true;
  if (has_new_line) static_cast<void>(write_file(false));  // a failure is reported by the next attempt
}

std::string add_module(const std::string& text) {
  const ptx::module parsed = ptx::parse(text);
  ptx::source_map map(parsed);
  for (const ptx::definition& each : parsed.definitions) {
    if (parsed.files.empty() && each.what == ptx::definition::kind::kernel) return std::string(each.name);
    static_cast<void>(recorder::instance().lines_of(each, map));
  }
  return "";
}

std::string write_file(bool replaces) {
  recorder& all = recorder::instance();
  if (all.path.empty() || !(all.has_news || replaces)) return "";
  const auto failure = [&] { return "cannot write the coverage to " + all.path + ": " + std::strerror(errno); };
  const support::descriptor file(::open(all.path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  std::string old;
  if (!file.is_open() || ::flock(file.number(), LOCK_EX) != 0 || !support::read_all(file.number(), old))
    return failure();
  if (!old.empty() && !support::starts_with(old, first_line))
    return "cannot write the coverage to " + all.path + ": it holds something else; remove it, or name another file";

  place_counts total = all.unwritten;
  if (!replaces) read_tracefile(old, total);
  const std::string text = tracefile_text(total);
  if (::lseek(file.number(), 0, SEEK_SET) != 0 || !support::write_all(file.number(), text) ||
      ::ftruncate(file.number(), static_cast<off_t>(text.size())) != 0)
    return failure();
  for (auto& [place, count] : all.unwritten) count = 0;
  all.has_news = false;
  return "";
}

}  // namespace ktest::detail::sim::tools::coverage
