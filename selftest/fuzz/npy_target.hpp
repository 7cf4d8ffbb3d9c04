// The fuzz target for NumPy's files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <ktest/data/npy_impl.hpp>

#include "property.hpp"

namespace fuzz {

inline void npy(std::string_view input) {
  try {
    const data::npy_file file = data::parse_npy(input);
    constexpr core::number_type float64{core::value_kind::floating, 8};
    std::vector<double> values(file.count * file.components);
    data::convert_npy(file, values.data(), float64);
    const std::string written = data::make_npy({float64, values.data(), values.size()}, {values.size()});
    require(data::parse_npy(written).data ==
                std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * 8),
            "what is written reads back the same");
    std::vector<short> integers(values.size());
    data::convert_npy(file, integers.data(), {core::value_kind::signed_integer, 2});
  } catch (const data::npy_error& refusal) {
    require(*refusal.what() != '\0', "a refusal has a cause");
  }
}

}  // namespace fuzz
