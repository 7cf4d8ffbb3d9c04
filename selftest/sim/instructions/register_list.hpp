// The PTX around a form. %0 points at the thread's operands, and %1 at its results.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <vector>

#include "types.hpp"

namespace instructions {

/// Declares the registers of the operands or the results, and moves them from or to the thread's words.
struct register_list {
  std::string declarations;
  std::string moves;

  register_list(const std::vector<type>& types, bool are_results) {
    for (std::size_t index = 0; index < types.size(); ++index) {
      const std::string name = (are_results ? "d" : "a") + std::to_string(index);
      const std::string place = (are_results ? "[%1+" : "[%0+") + std::to_string(8 * index) + "]";
      const bool is_predicate = types[index].is == type::kind::predicate;
      const std::string kind = is_predicate ? ".pred" : ".b" + std::to_string(types[index].register_width());
      append(declarations, {".reg ", kind, " ", name});
      if (!is_predicate) {
        append(moves,
               {are_results ? "st" : "ld", kind, " ", are_results ? place : name, ", ", are_results ? name : place});
      } else if (are_results) {
        append(moves, {"selp.b32 at, 1, 0, ", name, "; st.b32 ", place, ", at"});
      } else {
        append(moves, {"ld.b32 at, ", place, "; setp.ne.b32 ", name, ", at, 0"});
      }
    }
  }

  static void append(std::string& text, std::initializer_list<std::string> statement) {
    for (const std::string& part : statement) text += part;
    text += "; ";
  }
};

}  // namespace instructions
