// What the race checker remembers of an access, and the keys that name threads in vector clocks.
#pragma once

#include <cstdint>

#include <ktest/sim/model/access.hpp>
#include <ktest/sim/tools/races/vector_clock.hpp>

namespace ktest::detail::sim::tools::races {

using namespace model;

/// Stands for all lanes of a warp, or all warps of a block.
inline constexpr unsigned everyone = 32;

/// The higher the bit in which two keys differ, the wider the synchronisation that their threads need.
[[nodiscard]] KTEST_DETAIL_INLINE constexpr std::uint64_t thread_key(std::uint32_t block, unsigned warp, unsigned lane,
                                                                     std::uint16_t agent = agents::thread) {
  return std::uint64_t{agent} << 44 | std::uint64_t{block} << 12 | warp << 6 | lane;
}

/// The scope in which an access is strong, in the sense of PTX's memory model: volatile, relaxed or stronger.
enum class strength : std::uint8_t { weak, within_block, within_cluster, everywhere };

[[nodiscard]] KTEST_DETAIL_INLINE strength reach_of(memory_scope scope) {
  return scope >= memory_scope::device    ? strength::everywhere
         : scope == memory_scope::cluster ? strength::within_cluster
                                          : strength::within_block;
}

/// What the lanes of one access have in common.
struct access_record {
  std::uint64_t who;  // the key of lane 0; the top four bits hold the kind of access, and the lowest six its details
  std::uint32_t site;
  moment time;

  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t key(unsigned lane) const { return (who & key_bits) | lane; }
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t block() const { return static_cast<std::uint32_t>(who >> 12); }
  [[nodiscard]] KTEST_DETAIL_INLINE unsigned warp() const { return who >> 6 & 31; }
  [[nodiscard]] std::uint16_t agent() const { return static_cast<std::uint16_t>(who >> 44); }
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_asynchronous() const { return (who & key_bits) >> 44 != 0; }
  [[nodiscard]] KTEST_DETAIL_INLINE bool reads() const { return (who >> 60 & 1) != 0; }
  [[nodiscard]] KTEST_DETAIL_INLINE bool writes() const { return (who >> 61 & 1) != 0; }
  [[nodiscard]] KTEST_DETAIL_INLINE strength scope() const { return static_cast<strength>(who >> 62); }

  [[nodiscard]] bool is_weakened_volatile() const { return (who & weakened_volatile) != 0; }
  [[nodiscard]] bool is_non_coherent() const { return (who & non_coherent) != 0; }

  /// Whether two atomic accesses are of different sizes, and PTX then promises nothing. It does keep two
  /// read-modify-writes atomic.
  [[nodiscard]] KTEST_DETAIL_INLINE bool differs_in_size(const access_record& other) const {
    return ((who ^ other.who) & size_bits) != 0 && (who & size_bits) != 0 && (other.who & size_bits) != 0 &&
           (who & other.who & mixes_sizes) == 0;
  }

  /// A weak access by the thread itself, not by an asynchronous copy.
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_plain_read() const { return who >> 44 == 1 << 16; }
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_plain_write() const { return who >> 44 == 2 << 16; }

  [[nodiscard]] KTEST_DETAIL_INLINE bool operator==(const access_record& other) const {
    return who == other.who && site == other.site && time == other.time;
  }

  [[nodiscard]] KTEST_DETAIL_INLINE static access_record weak(std::uint64_t key, const access_kind& how,
                                                              std::uint32_t site, moment time) {
    const std::uint64_t details = (how.is_non_coherent ? non_coherent : 0) | (how.is_volatile ? weakened_volatile : 0);
    return {key | details | direction_of(how), site, time};
  }

  [[nodiscard]] KTEST_DETAIL_INLINE static access_record of(std::uint64_t key, const access_kind& how,
                                                            std::uint32_t site, moment time, bool is_strict) {
    if (how.order == ordering::weak) return weak(key, how, site, time);
    const std::uint64_t details = static_cast<unsigned>(__builtin_ffs(how.atomic_bytes)) |
                                  (how.reads && how.writes && !is_strict ? mixes_sizes : 0);
    return {key | details | direction_of(how) | static_cast<std::uint64_t>(reach_of(how.scope)) << 62, site, time};
  }

 private:
  [[nodiscard]] KTEST_DETAIL_INLINE static std::uint64_t direction_of(const access_kind& how) {
    return std::uint64_t{(how.writes ? 2U : 0U) | (how.reads ? 1U : 0U)} << 60;
  }

  static constexpr std::uint64_t key_bits = (std::uint64_t{1} << 60) - 64;
  static constexpr std::uint64_t size_bits = 7;  // 0 for an access that goes with any size
  static constexpr std::uint64_t mixes_sizes = 8;
  static constexpr std::uint64_t weakened_volatile = 16;
  static constexpr std::uint64_t non_coherent = 32;
};

/// Whether both are strong and of one size, and each one's scope includes the other. PTX calls that morally strong, and
/// it is no race.
[[nodiscard]] KTEST_DETAIL_INLINE bool are_morally_strong(const access_record& one, const access_record& other,
                                                          std::uint32_t cluster_size) {
  const strength least = one.scope() < other.scope() ? one.scope() : other.scope();
  if (least == strength::weak || one.differs_in_size(other)) return false;
  if (least == strength::everywhere || one.block() == other.block()) return true;
  return least == strength::within_cluster && one.block() / cluster_size == other.block() / cluster_size;
}

}  // namespace ktest::detail::sim::tools::races
