// Turns LLVM's debug locations into the .loc directives that nvcc writes under -lineinfo, with their inlined calls.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/sim/amdgcn/ir_module.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::sim::amdgcn {

class line_writer {
 public:
  explicit line_writer(const ir_module& whole) : whole_(whole) {}

  void begin_function() { previous_.clear(); }

  /// Appends the directives for the location with this number, such as !12. A caller's directive comes right before
  /// its callee's, which leaves no doubt about the chain of calls. Callers that have not changed are left out.
  void move_to(std::string_view location, std::string& text) {
    std::vector<const position*> chain;
    for (const position* each = position_of(location); each != nullptr; each = each->caller) chain.push_back(each);
    // Line 0 marks code that several lines share.
    while (!chain.empty() && !chain.front()->has_line) chain.erase(chain.begin());
    std::reverse(chain.begin(), chain.end());
    const auto is_same = [](const position* one, const position* other) { return one->directive == other->directive; };
    const auto [differing, old] =
        std::mismatch(chain.begin(), chain.end(), previous_.begin(), previous_.end(), is_same);
    if (chain.empty() || (differing == chain.end() && old == previous_.end())) return;
    const bool follows_caller = differing == chain.begin() || old == previous_.end();
    for (auto each = follows_caller ? differing : differing - 1; each != chain.end(); ++each)
      text += (*each)->directive;
    previous_ = std::move(chain);
  }

  /// The names of the files and of the inlined functions, for the end of the module.
  [[nodiscard]] std::string tables() const {
    return files_ + (names_.empty() ? "" : ".section .debug_str {\n" + names_ + "}\n");
  }

 private:
  struct position {
    std::string place;  // the file's number, the line and the column
    std::string directive;
    const position* caller;
    bool has_line;
  };

  [[nodiscard]] const position* position_of(std::string_view location) {
    if (const auto known = positions_.find(location); known != positions_.end()) return &known->second;
    const std::string_view node = whole_.find(location);
    if (!support::contains(node, "!DILocation(")) return nullptr;
    const position* const caller = position_of(token_after(node, "inlinedAt: "));
    const std::string_view scope = token_after(node, "scope: ");
    const std::string line(token_after(node, "line: "));
    const std::string_view column = token_after(node, "column: ");
    const std::string place = file_number(token_after(whole_.find(scope), "file: ")) + " " + line + " " +
                              std::string(column.empty() ? "0" : column);
    std::string directive = ".loc " + place;
    if (caller != nullptr) directive += ", function_name " + function_label(scope) + ", inlined_at " + caller->place;
    return &(positions_[location] = {place, directive + "\n", caller, line != "0"});
  }

  [[nodiscard]] std::string file_number(std::string_view file) {
    std::string& number = labels_[file];
    if (!number.empty()) return number;
    const std::string_view node = whole_.find(file);
    std::string path = unquoted(token_after(node, "filename: "));
    if (!support::starts_with(path, "/")) path = support::join_paths(unquoted(token_after(node, "directory: ")), path);
    number = std::to_string(labels_.size());
    files_ += ".file " + number + " \"" + support::replace_all(support::replace_all(path, "\\", "\\\\"), "\"", "\\\"") +
              "\"\n";
    return number;
  }

  [[nodiscard]] std::string function_label(std::string_view scope) {
    while (support::contains(whole_.find(scope), "!DILexicalBlock")) scope = token_after(whole_.find(scope), "scope: ");
    std::string& label = labels_[scope];
    if (!label.empty()) return label;
    std::string_view name = token_after(whole_.find(scope), "linkageName: ");
    if (name.empty()) name = token_after(whole_.find(scope), "name: ");
    label = "$name" + std::string(scope.substr(1));
    names_ += label + ":\n.b8 ";
    for (const char each : unquoted(name)) names_.append(std::to_string(static_cast<unsigned char>(each))) += ',';
    names_ += "0\n";
    return label;
  }

  const ir_module& whole_;
  std::unordered_map<std::string_view, position> positions_;
  std::unordered_map<std::string_view, std::string> labels_;  // of files and of functions
  std::vector<const position*> previous_;                     // the outermost first
  std::string files_;
  std::string names_;
};

}  // namespace ktest::detail::sim::amdgcn
