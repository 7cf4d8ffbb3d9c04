// Defines the reader and the writer of .npy files.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/data/coordinates.hpp>
#include <ktest/data/generate.hpp>
#include <ktest/data/mismatches.hpp>
#include <ktest/data/npy.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::data {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct npy_kind {
  char letter;
  core::value_kind kind;
  unsigned sizes;  // of one number, as a mask
  unsigned components = 1;
};

inline constexpr npy_kind npy_kinds[] = {
    {'b', core::value_kind::boolean, 1},
    {'i', core::value_kind::signed_integer, 1 | 2 | 4 | 8},
    {'u', core::value_kind::unsigned_integer, 1 | 2 | 4 | 8},
    {'f', core::value_kind::floating, 2 | 4 | 8 | sizeof(long double)},
    {'c', core::value_kind::floating, 4 | 8 | sizeof(long double), 2},
};

inline void require_npy_magic(std::string_view bytes) {
  const std::pair<std::string_view, const char*> other_files[] = {
      {"PK\3\4", "it is a zip archive, as numpy.savez and torch.save write: save one array with numpy.save"},
      {"PK\5\6", "it is an empty .npz archive: save one array with numpy.save"},
      {"\x80", "it is a pickle: save the array with numpy.save"},
      {"version https://git-lfs", "it is a Git LFS pointer: run git lfs pull"}};
  if (bytes.empty()) throw npy_error("the file is empty");
  for (const auto& [start, message] : other_files) {
    if (support::starts_with(bytes, start)) throw npy_error(message);
  }
  if (!support::starts_with(npy_magic, bytes.substr(0, npy_magic.size())))
    throw npy_error("it is not a .npy file: those begin with \\x93NUMPY");
}

/// The header is a dictionary in Python's syntax. Returns the text from this key's value on.
[[nodiscard]] inline std::string_view npy_value(std::string_view header, const std::string& key) {
  const std::size_t place = std::min(header.find('\'' + key + '\''), header.find('"' + key + '"'));
  const std::string_view rest = place < header.size() ? support::trim(header.substr(place + key.size() + 2)) : "";
  if (rest.size() < 2 || rest[0] != ':') throw npy_error("its header has no '" + key + "'");
  return support::trim(rest.substr(1));
}

inline void read_npy_type(std::string_view value, npy_file& into) {
  if (value[0] == '[') throw npy_error("its elements are records: save each field as an array of its own");
  const std::string text(value.substr(1, value.find(value[0], 1) - 1).substr(0, 16));
  const std::string_view code = std::string_view(text).substr(std::min(text.find_first_not_of("<>|="), text.size()));
  if (support::starts_with(code, "O"))
    throw npy_error("its elements are pickled Python objects: convert the array with astype before saving it");
  for (const npy_kind& each : npy_kinds) {
    if (code.empty() || code[0] != each.letter) continue;
    const unsigned total = support::parse_integer<unsigned>(code.substr(1)).value_or(0);
    const unsigned bytes = total / each.components;
    if (total % each.components != 0 || (bytes & (bytes - 1)) != 0 || (bytes & each.sizes) == 0) continue;
    into.type = {each.kind, bytes};
    into.components = each.components;
    into.is_big_endian = text[0] == '>';
    return;
  }
  throw npy_error("its element type '" + text +
                  "' is not a number that NumPy itself knows; save bfloat16 and fp8 as float32");
}

inline void read_npy_shape(std::string_view value, npy_file& into) {
  constexpr std::size_t most_axes = 64;  // NumPy's own limit
  if (value[0] != '(' || !support::contains(value, ")")) throw npy_error("its shape is not a tuple");
  const std::string tuple(value.substr(0, value.find(')') + 1));
  const auto refuse = [&](const char* why) { throw npy_error("its shape " + tuple.substr(0, 200) + why); };
  std::vector<std::string_view> sizes = support::split(std::string_view(tuple).substr(1, tuple.size() - 2), ',');
  if (support::trim(sizes.back()).empty()) sizes.pop_back();
  if (sizes.size() > most_axes) refuse(" has too many axes");
  std::size_t most_elements = PTRDIFF_MAX / 32;
  into.count = 1;
  for (std::string_view each : sizes) {
    each = support::trim(each);
    if (support::ends_with(each, "L")) each.remove_suffix(1);  // Python 2
    const auto size = support::parse_integer<std::size_t>(each);
    if (!size) refuse(" holds something that is not a size");
    if (*size > most_elements) refuse(" is too large for any machine");
    most_elements /= std::max<std::size_t>(*size, 1);
    into.count *= into.shape.emplace_back(*size);
  }
}

npy_file parse_npy(std::string_view bytes) {
  require_npy_magic(bytes);
  const auto take = [&](std::size_t size) {
    if (size > bytes.size()) throw npy_error("the file is cut short within its header");
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  const unsigned version = static_cast<unsigned char>(take(npy_magic.size() + 2)[npy_magic.size()]);
  if (version < 1 || version > 3)
    throw npy_error("it has version " + std::to_string(version) + " of the format, and ktest reads 1 to 3");
  std::uint32_t length = 0;
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view header = take(length);

  npy_file found{};
  read_npy_type(npy_value(header, "descr"), found);
  read_npy_shape(npy_value(header, "shape"), found);
  const std::string_view order = npy_value(header, "fortran_order");
  found.is_column_major = support::starts_with(order, "True");
  if (!found.is_column_major && !support::starts_with(order, "False"))
    throw npy_error("its 'fortran_order' is neither True nor False");
  const std::size_t needed = found.count * found.components * found.type.bytes;
  if (needed > bytes.size()) {
    throw npy_error("the file is cut short: its shape " + list_text(found.shape) + " needs " +
                    support::counted(needed, "byte") + " of data, and it has " + std::to_string(bytes.size()));
  }
  found.data = bytes.substr(0, needed);
  return found;
}

/// The index in the file of the element with this index in row-major order.
[[nodiscard]] inline std::size_t stored_index(const npy_file& file, std::size_t index) {
  if (!file.is_column_major) return index;
  std::size_t stored = 0;
  for (std::size_t axis = file.shape.size(); axis-- > 0; index /= file.shape[axis])
    stored = stored * file.shape[axis] + index % file.shape[axis];
  return stored;
}

/// A long double is rounded to a double.
[[nodiscard]] inline core::number npy_number(const npy_file& file, std::size_t index) {
  const std::size_t place = stored_index(file, index / file.components) * file.components + index % file.components;
  alignas(long double) char bytes[sizeof(long double)] = {};
  std::memcpy(bytes, &file.data[place * file.type.bytes], file.type.bytes);
  if (file.is_big_endian) std::reverse(bytes, bytes + file.type.bytes);
  if (file.type.bytes <= 8) return element_of({file.type, bytes, 1}, 0);
  long double wide = 0;
  std::memcpy(&wide, bytes, sizeof wide);
  return {{core::value_kind::floating, 8}, same_bits<word>(static_cast<double>(wide))};
}

void convert_npy(const npy_file& from, void* to, core::number_type type) {
  store_numbers(to, from.count * from.components, type.bytes, [&](std::size_t index) {
    const core::number value = npy_number(from, index);
    if (is_floating(type)) return round_to(type, value).bits;
    if (is_value_of(type, value)) return whole_part(value);
    throw npy_error("its element " + list_text(coordinates_of(index / from.components, from.shape)) + " is " +
                    support::shortest_text(parts_of(value).rounded()) + ", which the integer type cannot hold");
  });
}

std::string make_npy(const core::number_range& values, const std::vector<std::size_t>& shape) {
  constexpr core::number_type float32{core::value_kind::floating, 4};
  const core::number_type given = values.type;
  const bool widens = is_floating(given) && (given.kind != core::value_kind::floating || given.bytes == 1);
  const core::number_type type = widens ? float32 : given;
  const char letter = type.kind == core::value_kind::bytes     ? 'V'
                      : type.kind == core::value_kind::boolean ? 'b'
                      : is_floating(type)                      ? 'f'
                      : is_signed(type)                        ? 'i'
                                                               : 'u';
  std::string header = "{'descr': '<" + (letter + std::to_string(type.bytes)) + "', 'fortran_order': False, 'shape': (";
  for (const std::size_t size : shape) header += std::to_string(size) + ", ";
  header += "), }";
  constexpr std::size_t before_header = npy_magic.size() + 4;
  header.append(63 - (before_header + header.size()) % 64, ' ').push_back('\n');

  std::string file(npy_magic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  file += header;
  if (!widens) return file.append(static_cast<const char*>(values.first), values.count * type.bytes);
  file.resize(file.size() + values.count * type.bytes);
  store_numbers(&file[before_header + header.size()], values.count, type.bytes,
                [&](std::size_t index) { return round_to(type, element_of(values, index)).bits; });
  return file;
}

}  // namespace ktest::detail::data
