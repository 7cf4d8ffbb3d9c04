// NumPy's .npy format: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/core/number.hpp>

namespace ktest::detail::data {

struct npy_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An array in a file. It refers to the file's bytes.
struct npy_file {
  core::number_type type;
  unsigned components;  // 2 for complex numbers
  bool is_big_endian;
  bool is_column_major;
  std::vector<std::size_t> shape;
  std::size_t count;
  std::string_view data;
};

/// Throws `npy_error`.
[[nodiscard]] npy_file parse_npy(std::string_view bytes);

/// Stores all numbers in row-major order. Throws `npy_error` for one that an integer type cannot hold exactly.
void convert_npy(const npy_file& from, void* to, core::number_type type);

/// The whole file. bfloat16 and fp8, which NumPy lacks, become float32, and the kind `bytes` becomes its void type.
[[nodiscard]] std::string make_npy(const core::number_range& values, const std::vector<std::size_t>& shape);

}  // namespace ktest::detail::data
