// Checks variables before any input is seen: their kinds, their formats, and that each use has a definition.
#pragma once

#include <string>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/number.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::match {

/// The kind and format of each variable. Patterns are resolved in the order in which they are written.
class declarations {
 public:
  /// Determines the formats of the pattern's numeric blocks.
  void resolve(pattern& next, int line) {
    for (block& part : next.blocks) {
      if (part.numeric) resolve_format(part, line);
      if (part.defines.empty()) continue;
      const declaration& first = declare(part.defines, {part.numeric, part.format, line});
      if (first.format != part.format) {
        throw check_error(quote(part.defines) + " has the format " + first.format.spelling() +
                          ", but is defined here as " + part.format.spelling() +
                          "\nkeep to one format, or take another name");
      }
    }
  }

 private:
  struct declaration {
    bool numeric;
    number_format format;
    int line;  // of its definition, if that is where it was first met
  };

  const declaration& declare(const std::string& name, const declaration& wanted) {
    const declaration& first = known_.find_or_add(name, wanted);
    if (first.numeric == wanted.numeric) return first;
    throw check_error(quote(name) + " is both a string variable and a numeric one\nwrite [[#" + name + ":]] and [[#" +
                      name + "]] for a number, or [[" + name + ":regex]] and [[" + name + "]] for a string");
  }

  void resolve_format(block& part, int line) {
    bool has_inherited = false;
    number_format inherited;
    for (operation& step : part.formula) {
      if (step.variable.empty() && !step.is_line) continue;
      const declaration used = step.is_line ? declaration{true, {}, -1} : declare(step.variable, {true, {}, -1});
      if (used.line == line) {
        throw check_error(
            "the numeric variable " + quote(step.variable) +
            " is used in the directive that defines it\nmove the use to a 'CHECK-SAME:' on the next line");
      }
      if (!part.format_stated && has_inherited && inherited != used.format) {
        throw check_error("an expression mixes the formats " + inherited.spelling() + " and " + used.format.spelling() +
                          "\nsay which is meant, as in [[#" + inherited.spelling() + ", ...]]");
      }
      has_inherited = true;
      inherited = step.format = used.format;
    }
    if (!part.format_stated && has_inherited) part.format = inherited;
  }

  support::stable_map<declaration> known_;
};

/// The variables that have a value at some point of a run.
class defined_names {
 public:
  void add(const pattern& matched) {
    for (const block& part : matched.blocks) {
      if (!part.defines.empty())
        (part.numeric ? names_.find_or_add(part.defines).number : names_.find_or_add(part.defines).string) = true;
    }
  }

  void add(const defined_names& others) {
    for (const std::string& name : others.names_.index().names()) names_.find_or_add(name, *others.names_.find(name));
  }

  void require_uses_of(const pattern& user) const {
    for (const block& part : user.blocks) {
      for_each_use(part, [&](const std::string& name) { require(name, part.numeric); });
    }
  }

 private:
  struct kinds {
    bool string = false;
    bool number = false;
  };

  void require(const std::string& name, bool numeric) const {
    const kinds* const found = names_.find(name);
    if (found != nullptr && (numeric ? found->number : found->string)) return;
    const std::string cause = "undefined variable " + quote(name);
    if (found != nullptr) {
      throw check_error(cause +
                        (numeric ? "\nthere is a string variable of that name: write [["
                                 : "\nthere is a numeric variable of that name: write [[#") +
                        name + "]]");
    }
    throw check_error(cause + did_you_mean(name, names_.index().names()) + "\ndefine it as " +
                      (numeric ? "[[#" + name + ":]]" : "[[" + name + ":regex]]") +
                      " in an earlier directive that applies wherever this one does, and is no -NOT");
  }

  support::stable_map<kinds> names_;
};

}  // namespace ktest::detail::match
