// Parses PTX declarations of variables, registers and function parameters.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/ptx/type.hpp>
#include <ktest/ptx/value.hpp>

namespace ktest::detail::ptx {

struct declaration {
  std::string_view name{};
  space place = space::reg;
  type element = type::b8;
  unsigned vector_size = 1;
  std::uint64_t alignment = 1;
  std::vector<std::uint64_t> extents{};  // the first is 0 in `a[]`
  std::uint64_t family_size = 0;         // 38 in `%r<38>`
  bool is_managed = false;
  std::string_view initialiser{};

  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t product = std::uint64_t{size_of(element)} * vector_size;
    for (const std::uint64_t extent : extents) product *= extent;
    return product;
  }
};

struct cluster_directives {
  std::array<std::uint64_t, 3> required_blocks{};  // .reqnctapercluster; zeros without it
  std::uint64_t most_blocks = 0;                   // .maxclusterrank
  bool is_explicit = false;                        // .explicitcluster
  bool blocks_are_clusters = false;                // .blocksareclusters: a launch counts its grid in clusters
};

struct signature {
  std::vector<declaration> results{};
  std::vector<declaration> parameters{};
  std::array<std::uint64_t, 3> most_threads{};      // .maxntid; zeros without it
  std::array<std::uint64_t, 3> required_threads{};  // .reqntid
  cluster_directives clusters{};
};

class declaration_reader : public reader {
 public:
  using reader::reader;

  /// `.reg .b32 a, b<4>;`, `.visible .global .align 4 .b8 c[8] = {1, 2};`
  std::vector<declaration> take_variables() {
    const declaration common = take_attributes();
    std::vector<declaration> all;
    do {
      take_declarator(all.emplace_back(common));
    } while (accept(','));
    return all;
  }

  /// From the start of a kernel or function up to its body.
  signature take_signature() {
    signature result;
    while (peek().is_directive()) {
      if (take().text == ".attribute") skip_group();
    }
    if (accept('(')) result.results = take_parameters();
    take_name();
    if (accept('(')) result.parameters = take_parameters();
    while (!peek().is('{') && !peek().is_end()) {
      const std::string_view directive = take().text;
      if (directive == ".maxntid") result.most_threads = take_extents();
      if (directive == ".reqntid") result.required_threads = take_extents();
      if (directive == ".explicitcluster") result.clusters.is_explicit = true;
      if (directive == ".reqnctapercluster") result.clusters.required_blocks = take_extents();
      if (directive == ".maxclusterrank") result.clusters.most_blocks = take_integer();
      if (directive == ".blocksareclusters") result.clusters.blocks_are_clusters = true;
    }
    return result;
  }

  /// Calls `visit(index, value)` for each scalar of an initialiser. A short row leaves a gap in the indices.
  template <class Visitor>
  void take_initialiser(const declaration& of, Visitor&& visit, std::size_t depth = 0, std::uint64_t index = 0) {
    const nesting level(*this);
    if (!accept('{')) return visit(index, take_value());
    std::uint64_t stride = depth < of.extents.size() ? of.vector_size : 1;
    for (std::size_t inner = depth + 1; inner < of.extents.size(); ++inner) stride *= of.extents[inner];
    for (; !accept('}'); accept(',')) {
      const bool is_row = peek().is('{');
      take_initialiser(of, visit, depth + 1, index);
      index += is_row ? stride : 1;
      if (index > most_elements * of.vector_size) fail(smaller_array);
    }
  }

 private:
  static constexpr std::uint64_t most_elements = std::uint64_t{1} << 40;  // so that no size or index overflows
  static constexpr const char* smaller_array = "a smaller array than the limit of 2^40 elements";

  declaration take_attributes() {
    declaration result;
    std::optional<space> place;
    std::optional<type> element;
    bool describes_target = false;  // after .ptr, the space and alignment are those of what it points to
    while (peek().is_directive()) {
      // Attributes may be written without space between them: `.reg.b32`.
      for (std::string_view words = take().text; !words.empty();) {
        const std::string_view word = words.substr(1, words.find('.', 1) - 1);
        words.remove_prefix(word.size() + 1);
        if (word == "ptr") describes_target = true;
        if (word == "attribute") result.is_managed = skip_group().find(".managed") != std::string_view::npos;
        if (word == "v2" || word == "v4") result.vector_size = word == "v2" ? 2 : 4;
        const std::uint64_t alignment = word == "align" ? take_integer() : 1;
        if (alignment == 0 || (alignment & (alignment - 1)) != 0) fail("a power of two before this");
        if (!describes_target) result.alignment = std::max(result.alignment, alignment);
        if (!place) place = space_named(word);
        if (!element) element = type_named(word);
      }
    }
    if (!place || !element) fail("a state space and a known type");
    result.place = *place;
    result.element = *element;
    result.alignment = std::max(result.alignment, result.bytes());
    return result;
  }

  void take_declarator(declaration& result) {
    result.name = take_name();
    if (accept('<')) {
      result.family_size = take_integer();
      expect('>');
    }
    for (std::uint64_t elements = 1; accept('['); expect(']')) {
      const std::uint64_t extent = result.extents.emplace_back(peek().is(']') ? 0 : take_value().bits);
      if (extent > most_elements / elements) fail(smaller_array);
      if (result.extents.size() > most_levels) fail("no more than " + std::to_string(most_levels) + " dimensions");
      elements *= std::max<std::uint64_t>(extent, 1);
    }
    if (!accept('=')) return;
    const std::string_view start = peek().text;
    std::uint64_t scalars = 0;
    take_initialiser(result, [&](std::uint64_t index, const value&) { scalars = std::max(scalars, index + 1); });
    result.initialiser = between(start.substr(0, 0), peek().text);
    const bool is_unsized = !result.extents.empty() && result.extents[0] == 0;
    if (is_unsized) result.extents[0] = 1;
    const std::uint64_t room = result.bytes() / std::max(size_of(result.element), 1U);
    if (is_unsized && room != 0) result.extents[0] = (scalars + room - 1) / room;
    if (scalars * size_of(result.element) > result.bytes()) fail("no more values than the variable holds before this");
  }

  std::vector<declaration> take_parameters() {
    std::vector<declaration> all;
    for (; !accept(')'); accept(',')) take_declarator(all.emplace_back(take_attributes()));
    return all;
  }

  std::array<std::uint64_t, 3> take_extents() {
    std::array<std::uint64_t, 3> extents{1, 1, 1};
    for (std::uint64_t& extent : extents) {
      extent = take_integer();
      if (!accept(',')) break;
    }
    return extents;
  }

  std::string_view skip_group() {
    const std::string_view start = peek().text;
    int depth = 0;
    do {
      if (peek().is_end()) fail("')'");
      depth += peek().is('(') ? 1 : peek().is(')') ? -1 : 0;
      take();
    } while (depth > 0);
    return span(start, peek().text);
  }
};

}  // namespace ktest::detail::ptx
