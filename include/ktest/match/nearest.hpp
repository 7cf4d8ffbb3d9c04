// Finds the line that is most similar to a pattern that did not match.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/posix_regex.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::match {

struct resemblance {
  std::size_t edits;   // needed to make the word appear in the line
  std::size_t column;  // roughly where it would then start
};

/// Approximate search for the first 64 characters of a word, by Myers's bit-parallel algorithm: a column of the
/// edit-distance table is kept as the bits at which it rises and those at which it falls.
class fuzzy_word {
 public:
  explicit fuzzy_word(std::string_view word) : size_(std::min<std::size_t>(word.size(), 64)) {
    for (std::size_t at = 0; at < size_; ++at) places_[static_cast<unsigned char>(word[at])] |= std::uint64_t{1} << at;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] resemblance compare(std::string_view line) const {
    std::uint64_t rises = ~std::uint64_t{0};
    std::uint64_t falls = 0;
    std::size_t edits = size_;
    resemblance best{edits, 0};
    for (std::size_t column = 0; column < line.size(); ++column) {
      const std::uint64_t equal = places_[static_cast<unsigned char>(line[column])];
      const std::uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
      const std::uint64_t grows = falls | ~(level | rises);
      const std::uint64_t shrinks = rises & level;
      edits = edits + (grows >> (size_ - 1) & 1U) - (shrinks >> (size_ - 1) & 1U);
      rises = shrinks << 1U | ~(level | grows << 1U);
      falls = grows << 1U & level;
      if (edits < best.edits) best = {edits, column + 1 - std::min(column + 1, size_)};
    }
    return best;
  }

 private:
  std::size_t size_;
  std::uint64_t places_[256] = {};  // for each character, where the word has it
};

/// A position in the first line of the region that needs the fewest edits to contain all the literals, which must not
/// be empty. Returns nothing if more than half of their characters would have to change.
[[nodiscard]] inline std::optional<std::size_t> nearest_place(const std::vector<std::string>& literals,
                                                              std::string_view input, span region) {
  constexpr std::size_t reach = std::size_t{1} << 20U;  // a hint from farther away is not worth the wait
  support::stable_list<fuzzy_word> words;
  std::size_t characters = 0;
  for (const std::string& literal : literals) characters += words.emplace(std::string_view(literal)).size();

  std::optional<std::size_t> place;
  std::size_t too_many = words.empty() ? 0 : characters / 2 + 1;
  input = input.substr(0, std::min(region.end, region.begin + reach));
  for (std::size_t start = region.begin; start < input.size();) {
    const std::size_t end = std::min(input.find('\n', start), input.size());
    resemblance total{0, nowhere};
    for (std::size_t index = 0; index < words.size() && total.edits < too_many; ++index) {
      const resemblance next = words[index].compare(slice(input, {start, end}));
      total = {total.edits + next.edits, index == 0 ? next.column : total.column};
    }
    if (total.edits < too_many) {
      too_many = total.edits;
      place = start + total.column;
    }
    start = end + 1;
  }
  return place;
}

}  // namespace ktest::detail::match
