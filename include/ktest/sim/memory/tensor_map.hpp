// A tensor map: the 128 bytes that describe a tensor and its box to TMA. PTX leaves their layout opaque. All of a map's
// state lies in them, since kernels copy maps, and build them from zeros with tensormap.replace.
#pragma once

#include <cstdint>

namespace ktest::detail::sim::memory {

/// In the order of tensormap.replace's `.elemtype`, which differs from the driver's.
enum class tensor_element : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f32_ftz, f64, bf16, tf32, tf32_ftz };

[[nodiscard]] constexpr unsigned bytes_of(tensor_element element) {
  constexpr unsigned sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return sizes[static_cast<int>(element)];
}

struct tensor_map {
  static constexpr unsigned max_rank = 5;
  static constexpr unsigned alignment = 64;

  std::uint64_t address;
  std::uint64_t unused;                  // CUTLASS clears a bit of this word
  std::uint64_t strides[max_rank - 1];   // in bytes, from dimension 1 on
  std::uint32_t last_indices[max_rank];  // each size minus 1, since a size may be 2^32
  std::uint32_t box[max_rank];
  std::uint32_t element_strides[max_rank];
  std::uint32_t last_dimension;  // the rank minus 1
  std::uint32_t element;         // a `tensor_element`
  std::uint32_t interleave;      // 0 for none, 1 for 16 bytes, 2 for 32
  std::uint32_t swizzle;         // 0 for none, 1 for 32 bytes, 2 for 64, 3 for 128
  std::uint32_t fills_with_nan;

  [[nodiscard]] unsigned rank() const { return last_dimension + 1; }
  [[nodiscard]] unsigned element_bytes() const { return bytes_of(static_cast<tensor_element>(element)); }

  /// The first rule that the map breaks, or null.
  [[nodiscard]] const char* broken_rule() const {
    const unsigned unit = interleave == 2 ? 32 : 16;
    if (last_dimension >= max_rank) return "the rank must be from 1 to 5";
    if (element > static_cast<unsigned>(tensor_element::tf32_ftz)) return "the type of its elements is unknown";
    if (interleave > 2) return "the interleaved layout is unknown";
    if (swizzle > 3) return "the swizzle must be none, or of 32, 64 or 128 bytes";
    if (fills_with_nan > 1) return "the fill must be zeros or NaNs";
    if (fills_with_nan != 0 && element < static_cast<unsigned>(tensor_element::f16))
      return "only floating-point elements can be filled with NaNs";
    if (interleave != 0 && rank() < 3) return "an interleaved layout needs a rank of 3 or more";
    if (interleave == 2 && swizzle != 1) return "the interleaved layout of 32 bytes needs the swizzle of 32 bytes";
    if (address % unit != 0) return "the address must be a multiple of 16 bytes, or of the interleaved layout's 32";
    for (unsigned axis = 0; axis < rank(); ++axis) {
      if (axis != 0 && (strides[axis - 1] % unit != 0 || strides[axis - 1] >> 40 != 0))
        return "each stride must be below 2^40, and a multiple of 16 bytes or of the interleaved layout's 32";
      if (box[axis] == 0 || box[axis] > 256) return "each side of the box must be from 1 to 256 elements";
      if (element_strides[axis] == 0 || element_strides[axis] > 8) return "each element stride must be from 1 to 8";
    }
    if (interleave != 0) return nullptr;
    if (box[0] * element_bytes() % 16 != 0) return "a row of the box must be a multiple of 16 bytes";
    if (swizzle != 0 && box[0] * element_bytes() > 16U << swizzle)
      return "a row of the box must be no longer than the swizzle";
    return nullptr;
  }
};

static_assert(sizeof(tensor_map) == 128);

/// The arguments of cuTensorMapEncodeTiled, with its enumerations as numbers.
struct tiled_tensor {
  unsigned data_type;
  unsigned rank;
  std::uint64_t address;
  const std::uint64_t* sizes;
  const std::uint64_t* strides;  // may be null if the rank is 1
  const std::uint32_t* box;
  const std::uint32_t* element_strides;
  unsigned interleave;
  unsigned swizzle;
  unsigned l2_promotion;
  unsigned fill;
};

/// Returns the first rule that the arguments break, or null once it has written the map.
[[nodiscard]] inline const char* encode_tensor_map(const tiled_tensor& given, tensor_map& result) {
  // The driver has f32_ftz after f64 and bf16.
  constexpr unsigned elements[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 8, 11, 12};
  if (given.data_type > 12) return "the data type is unknown, or has less than a byte, which is not simulated";
  if (given.rank == 0 || given.rank > tensor_map::max_rank) return "the rank must be from 1 to 5";
  if (given.l2_promotion > 3) return "the L2 promotion is unknown";
  if (given.sizes == nullptr || given.box == nullptr || given.element_strides == nullptr ||
      (given.strides == nullptr && given.rank > 1)) {
    return "an array is null";
  }
  tensor_map made{};
  made.address = given.address;
  made.last_dimension = given.rank - 1;
  made.element = elements[given.data_type];
  made.interleave = given.interleave;
  made.swizzle = given.swizzle;
  made.fills_with_nan = given.fill;
  for (unsigned axis = 0; axis < given.rank; ++axis) {
    if (given.sizes[axis] - 1 > UINT32_MAX) return "each size must be from 1 to 2^32 elements";
    made.last_indices[axis] = static_cast<std::uint32_t>(given.sizes[axis] - 1);
    made.box[axis] = given.box[axis];
    made.element_strides[axis] = given.element_strides[axis];
    if (axis != 0) made.strides[axis - 1] = given.strides[axis - 1];
  }
  if (const char* const rule = made.broken_rule()) return rule;
  result = made;
  return nullptr;
}

}  // namespace ktest::detail::sim::memory
