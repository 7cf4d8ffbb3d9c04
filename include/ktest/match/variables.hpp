// What can be known of variables before any input is seen: their kinds, their formats, and that they have a value.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/diagnostic.hpp>
#include <ktest/match/number.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/match/spelling.hpp>

namespace ktest::detail::match {

/// The kind and format of each variable. Patterns are resolved in the order in which they are written.
class declarations {
 public:
  /// Settles the formats of the pattern's numeric blocks.
  void resolve(pattern& next, int line) {
    for (block& part : next.blocks) {
      if (part.numeric) settle_format(part, line);
      if (part.defines.empty()) continue;
      const declaration& first = declare(part.defines, {part.numeric, part.format, line});
      if (first.format != part.format) {
        throw fault(cited(part.defines) + " has the format " + first.format.spelling() + ", but is defined here as " +
                    part.format.spelling() + "\nkeep to one format, or take another name");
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
    const declaration& first = known_.try_emplace(name, wanted).first->second;
    if (first.numeric == wanted.numeric) return first;
    throw fault(cited(name) + " is both a string variable and a numeric one\nwrite [[#" + name + ":]] and [[#" + name +
                "]] for a number, or [[" + name + ":regex]] and [[" + name + "]] for a string");
  }

  void settle_format(block& part, int line) {
    std::optional<number_format> lent;
    for (const operation& step : part.formula) {
      if (step.variable.empty() && !step.is_line) continue;
      const declaration used = step.is_line ? declaration{true, {}, -1} : declare(step.variable, {true, {}, -1});
      if (used.line == line) {
        throw fault("the numeric variable " + cited(step.variable) +
                    " is used in the directive that defines it\nmove the use to a 'CHECK-SAME:' on the next line");
      }
      if (!part.format_stated && lent && *lent != used.format) {
        throw fault("an expression mixes the formats " + lent->spelling() + " and " + used.format.spelling() +
                    "\nsay which is meant, as in [[#" + lent->spelling() + ", ...]]");
      }
      lent = used.format;
    }
    if (!part.format_stated && lent) part.format = *lent;
  }

  std::unordered_map<std::string, declaration> known_;
};

/// The variables that have a value at some point of a run.
class defined_names {
 public:
  void add(const pattern& matched) {
    for (const block& part : matched.blocks) {
      if (!part.defines.empty()) (part.numeric ? names_[part.defines].number : names_[part.defines].string) = true;
    }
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
    const auto found = names_.find(name);
    if (found != names_.end() && (numeric ? found->second.number : found->second.string)) return;
    const std::string cause = "undefined variable " + cited(name);
    if (found != names_.end()) {
      throw fault(cause +
                  (numeric ? "\nthere is a string variable of that name: write [["
                           : "\nthere is a numeric variable of that name: write [[#") +
                  name + "]]");
    }
    std::vector<std::string> others;
    others.reserve(names_.size());
    for (const auto& entry : names_) others.push_back(entry.first);
    throw fault(cause + did_you_mean(name, others) + "\ndefine it as " +
                (numeric ? "[[#" + name + ":]]" : "[[" + name + ":regex]]") +
                " in an earlier directive that applies wherever this one does, and is no -NOT");
  }

  std::unordered_map<std::string, kinds> names_;
};

}  // namespace ktest::detail::match
