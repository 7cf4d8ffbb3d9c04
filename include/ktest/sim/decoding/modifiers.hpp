// The modifiers of an opcode. A decoder takes each one that it models, and any that is left makes the form unsupported.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include <ktest/ptx/type.hpp>
#include <ktest/sim/numeric/format.hpp>

namespace ktest::detail::sim::decoding {

/// Modifiers are named without their dots. decoder_impl.hpp has the definitions.
class modifiers {
 public:
  explicit modifiers(std::string_view opcode);

  /// "ld" for `ld.global.u32`.
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] const std::vector<std::string_view>& remaining() const { return rest_; }
  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] bool has_floating_type() const;

  bool take(std::string_view modifier);
  /// Takes the first modifier that is among the choices, and returns its index there.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  std::size_t require_one_of(std::initializer_list<std::string_view> choices);
  /// Takes the first type that is left: from `cvt.f32.s32`, f32 and then s32.
  ptx::type take_type();
  ptx::space take_space();
  /// .rn, .rz, .rm, .rp or .rna
  std::optional<numeric::rounding> take_rounding();
  /// 1 without .v2, .v4 or .v8.
  int take_vector_size();

  /// Makes the statement unsupported.
  [[noreturn]] static void refuse(std::string_view reason = "this form is not modelled");

 private:
  std::vector<std::string_view> rest_;
  std::string_view name_;
};

}  // namespace ktest::detail::sim::decoding
