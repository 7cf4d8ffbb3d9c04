// The instruction `amdgcn`, with which the translation of AMD's code says what PTX cannot. Its first modifier names the
// operation.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include <ktest/sim/instructions/amd/arithmetic.hpp>
#include <ktest/sim/instructions/amd/lanes.hpp>
#include <ktest/sim/instructions/amd/printing.hpp>

namespace ktest::detail::sim::instructions::amd {

/// The generic address of the kernel's last parameter, plus the immediate.
inline void read_hidden_address(step& now) {
  const std::uint64_t offset =
      now.warp->grid->kernel.parameters.back().offset + static_cast<std::uint64_t>(now.instruction->immediate);
  broadcast(now, window_of(ptx::space::param) + first_parameter_address + offset);
}

inline void decode_hidden_address(decoder& form) {
  form.write(0, ptx::type::b64);
  form.emit(read_hidden_address).immediate = static_cast<std::int64_t>(form.literal(1));
}

inline void decode_end_of_wave(decoder& form) { form.emit(nullptr, control_flow::exit).immediate = exits_whole_wave; }

inline constexpr std::pair<std::string_view, void (*)(decoder&)> operations[] = {
    {"ballot", decode_ballot},
    {"wave_barrier", decode_wave_barrier},
    {"lower_lanes", decode_lower_lanes},
    {"bpermute", decode_permutation<backward_source>},
    {"permute", decode_permutation<forward_source>},
    {"readlane", decode_permutation<named_source>},
    {"readfirstlane", decode_permutation<first_source>},
    {"swizzle", decode_permutation<swizzle_source, 1>},
    {"dpp", decode_permutation<dpp_source, 4>},
    {"dpp8", decode_permutation<dpp8_source>},
    {"permlane16", decode_permutation<row_source<0>, 3>},
    {"permlanex16", decode_permutation<row_source<16>, 3>},
    {"endpgm", decode_end_of_wave},
    {"hidden_arguments", decode_hidden_address},
    {"printf", decode_print},
    {"exp", decode_function<std::exp>},
    {"exp10", decode_function<power_of_ten>},
    {"log", decode_function<std::log>},
    {"log10", decode_function<std::log10>},
    {"round", decode_function<std::round>},
    {"sin", decode_function<sine_of_turns>},
    {"cos", decode_function<cosine_of_turns>},
    {"mantissa", decode_function<mantissa_of>},
    {"exponent", decode_exponent},
    {"fract", decode_alike<fraction_of, 1>},
    {"remainder", decode_alike<remainder_of, 2>},
    {"minimum", decode_alike<extremum_of<false>, 2>},
    {"maximum", decode_alike<extremum_of<true>, 2>},
    {"median", decode_alike<median_of, 3>},
    {"ldexp", decode_with_integer<scaled_by_power>},
    {"trig_preop", decode_with_integer<segment_of_two_over_pi>},
    {"class", decode_with_integer<is_in_class, true>},
    {"select_bytes", decode_select_bytes},
};

inline void decode_amdgcn(decoder& form) {
  for (const auto& [name, decode] : operations) {
    if (form.take(name)) return decode(form);
  }
  form.refuse();
}

}  // namespace ktest::detail::sim::instructions::amd
