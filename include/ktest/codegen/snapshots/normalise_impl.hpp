// Defines what normalise.hpp declares, with the rules for each view.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/codegen/snapshots/names.hpp>
#include <ktest/codegen/snapshots/normalise.hpp>
#include <ktest/support/diff.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::snapshots {

std::string tidy(std::string_view text) {
  std::string result;
  for (std::string_view line : support::lines(support::without_mark(text))) {
    for (line = support::trim(line); !line.empty();) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t\r"));
      line = support::trim(line.substr(word.size()));
      result.append(word).push_back(line.empty() ? '\n' : ' ');
    }
  }
  return result;
}

std::string difference_of(std::string_view old_text, std::string_view new_text) {
  constexpr std::size_t most_lines = 200;
  return support::first_lines(support::unified_diff(old_text, new_text), most_lines);
}

/// Replaces each line with `change(line)`, and drops those that become empty.
template <class Change>
[[nodiscard]] std::string with_lines_changed(std::string_view text, const Change& change) {
  const std::string plain = tidy(text);
  std::string result;
  for (const std::string_view line : support::lines(plain)) result.append(change(std::string(line))).push_back('\n');
  return tidy(result);
}

/// Whether it looks like a value of __FILE__.
[[nodiscard]] inline bool is_source_path(std::string_view text) {
  const std::size_t dot = text.rfind('.');
  return dot != std::string_view::npos && !support::contains(text, "%") &&
         support::contains(" .cu .cuh .hip .cl .h .hh .hpp .inl .c .cc .cpp ",
                           " " + std::string(text.substr(dot)) + " ");
}

/// `.b8 $str[9] = {46, 46, 47, 97, 46, 99, 117};` becomes `.b8 $str[] = "a.cu";`.
[[nodiscard]] inline std::string without_path_bytes(const std::string& line) {
  if (!support::glob_matches("*.b8 *[*] = {*};", line)) return line;
  const std::size_t open = line.find('{');
  std::string bytes;
  for (const std::string_view number :
       support::split(std::string_view(line).substr(open + 1, line.size() - open - 3), ',')) {
    bytes += static_cast<char>(support::parse_integer<std::size_t>(support::trim(number)).value_or(0));
  }
  bytes.erase(bytes.find_last_not_of('\0') + 1);
  if (!is_source_path(bytes) || bytes.find('\0') != std::string::npos) return line;
  return line.substr(0, line.find('[')) + "[] = \"" + bytes.substr(bytes.rfind('/') + 1) + "\";";
}

[[nodiscard]] inline std::string normalised_ptx(std::string_view text) {
  renumbering local("%p %rs %r %rd %rq %h %hh %f %fd $L__BB BB LBB $L_brx_ prototype_ __local_depot");
  renumbering global("$str$ __unnamed_ _$_str_$_ $_str_$_");
  return with_lines_changed(text, [&](const std::string& line) {
    if (support::starts_with(line, ".version ") || support::glob_matches(".reg * %*<*>;", line)) return std::string();
    if (support::contains(line, ".entry ") || support::contains(line, ".func ")) local.restart();
    return with_words_changed(without_path_bytes(line), "%$", [&](std::string& word) {
      // The first string of a module has no number.
      if (word == "$str") word = "$str$0";
      if (word == "_$_str") word = "_$_str_$_0";
      if (!local.apply(word) && !global.apply(word)) word = without_hashes(word);
    });
  });
}

/// Constant bank 4 holds the addresses of the module's variables. A slot's offset is in the operand, or in the last
/// move into the operand's register. Either becomes c4_N, so that it can be renumbered.
[[nodiscard]] inline std::string with_named_slots(std::string_view sass) {
  const auto name_slot = [](std::string& line, std::size_t start, std::size_t end) {
    const std::string offset = line.substr(start, end - start);
    if (!support::starts_with(offset, "0x") && offset != "RZ" && offset != "URZ") return false;
    line.replace(start, end - start, "c4_" + std::to_string(std::strtoul(offset.c_str(), nullptr, 16)));
    return true;
  };
  constexpr std::string_view bank = "c[0x4][";
  std::vector<std::string> done;
  std::unordered_map<std::string_view, std::size_t>
      last_writer;  // for each destination register, the last line that wrote it
  for (const std::string_view each : support::lines(sass)) {
    done.push_back(std::string(each));
    std::string& line = done.back();
    if (const std::size_t at = line.find(bank); at != std::string::npos) {
      const std::size_t start = at + bank.size();
      const std::size_t end = line.find(']', start);
      const auto writer = last_writer.find(each.substr(start, end - start));
      if (!name_slot(line, start, end) && writer != last_writer.end()) {
        std::string& move = done[writer->second];
        if (support::glob_matches("*MOV*, * ;", move)) name_slot(move, move.rfind(", ") + 2, move.size() - 2);
      }
    }
    const std::string_view head = each.substr(0, each.find(','));
    last_writer[head.substr(head.rfind(' ') + 1)] = done.size() - 1;
  }
  return support::join(done, "\n");
}

[[nodiscard]] inline std::string normalised_sass(std::string_view text) {
  renumbering local("R UR P UP B L_x_ c4_");
  renumbering global("__internal_");
  return with_lines_changed(with_named_slots(text), [&](std::string line) {
    // A name without '$' starts a section. Those with one are callees inside it, which share its registers.
    if (line.back() == ':' && line[0] != '.' && line[0] != '$') local.restart();
    erase_numbered(line, "$");  // the number of a function's copy
    std::string result;
    for (const std::string_view piece : support::split(line, '.')) {
      // After a dot, B1 selects a byte and is not a barrier.
      bool is_modifier = !result.empty() && support::starts_with(piece, "B");
      const auto rename = [&](std::string& word) {
        if (std::exchange(is_modifier, false)) return;
        if (!local.apply(word) && !global.apply(word)) word = without_hashes(word);
      };
      result += with_words_changed(piece, "", rename) + '.';
    }
    result.pop_back();
    return result;
  });
}

/// AMDGCN's labels and registers are already local to each function.
[[nodiscard]] inline std::string normalised_amdgcn(std::string_view text) {
  return with_lines_changed(text, [](const std::string& line) {
    return with_words_changed(line, "", [](std::string& word) { word = without_hashes(word); });
  });
}

/// Numbered metadata holds the compiler's version, source locations and hints. Only its annotations affect the code.
[[nodiscard]] inline std::string normalised_ir(std::string_view text) {
  renumbering names("# .str.");
  return with_lines_changed(text, [&](std::string line) {
    const bool is_annotation = support::contains(line, " @");  // such as a kernel's launch bounds
    if ((line[0] == '!' && !is_annotation) || support::starts_with(line, "#dbg_") ||
        support::contains(line, "@llvm.dbg."))
      return std::string();
    constexpr std::string_view markers[] = {", !dbg !", " !dbg !", ", !srcloc !"};
    for (const std::string_view marker : markers) erase_numbered(line, marker);
    const std::size_t open = line.find(" x i8] c\"");
    const std::size_t close = line.rfind("\\00\"");
    const std::size_t type = line.rfind('[', open);
    if (type < open && open < close && close != std::string::npos && is_source_path(line.substr(open, close - open))) {
      line.replace(type, line.find_last_of("/\"", close) + 1 - type, "c\"");
    }
    return with_words_changed(line, "#!.", [&](std::string& word) {
      if (word == ".str") word = ".str.0";
      if (word[0] == '!' && word.find_first_not_of(digits, 1) == std::string::npos) word = "!";
      if (!names.apply(word)) word = without_hashes(word);
    });
  });
}

/// "/usr/include/a.h:12:3: error" and "a.h(12): error" become "a.h: error".
[[nodiscard]] inline std::string without_place(std::string word) {
  const std::size_t place = word.find_first_of(":(");
  if (place == std::string::npos || (word.rfind('.', place) == std::string::npos && word.back() != ':') ||
      word.find_first_not_of("0123456789:(),", place) != std::string::npos) {
    return is_source_path(word) ? word.substr(word.rfind('/') + 1) : word;
  }
  word.erase(place, word.size() - place - (word.back() == ':' || word.back() == ',' ? 1 : 0));
  return word.substr(word.rfind('/') + 1);
}

[[nodiscard]] inline std::string normalised_messages(std::string_view text) {
  return with_lines_changed(text, [](std::string line) {
    erase_numbered(line, " at line ");
    // A line starts with its path, which may hold spaces.
    if (line[0] == '/') line.erase(0, line.rfind('/', line.find(": ")) + 1);
    return with_words_changed(line, "/.-+~@:(),",
                              [](std::string& word) { word = without_hashes(without_place(word)); });
  });
}

std::string normalised(core::view looked_at, std::string_view text) {
  using core::view;
  switch (looked_at) {
    case view::ptx: return normalised_ptx(text);
    case view::sass: return normalised_sass(text);
    case view::amdgcn: return normalised_amdgcn(text);
    case view::ir: return normalised_ir(text);
    case view::messages:
    case view::errors: return normalised_messages(text);
    default: return tidy(text);
  }
}

}  // namespace ktest::detail::codegen::snapshots
