// A NaN or an infinity that arithmetic has made gets a tag, which is kept by the place of its bytes: in a
// register, or in shared or local memory. Those that a kernel was given, or that it has as constants, have none.
//
// An instruction's sources are read before it runs, and its results when the next event shows that it has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/finite/logarithms.hpp>
#include <ktest/sim/tools/finite/numbers.hpp>
#include <ktest/sim/tools/finite/tool.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::sim::tools::finite {

[[nodiscard]] inline std::string number_text(number_format format, std::uint64_t bits) {
  if (format.kind_of(bits) == special::nan) return "nan";
  const double value = format.value_of(bits);
  return format.bytes == 8 ? support::shortest_text(value) : support::shortest_text(static_cast<float>(value));
}

class tracker final : public observer {
 public:
  tracker(grid_state& grid, report::pending_findings& found)
      : grid_(grid), sites_(site_table::of(grid.kernel)), found_(found) {}

  void on(const events::instruction& event) override {
    finish();
    if (event.now.active == 0 || event.now.instruction->operand_count == 0) return;
    site_ = sites_.number_of(event.now);
    if (site_ >= signatures_.size()) signatures_.resize(site_ + 1);
    if (signatures_[site_].does == role::unknown) signatures_[site_] = signature_at(event.now);
    types_ = signatures_[site_];
    if (tags_.empty() && types_.does < role::computes) return;
    now_ = event.now;
    opcode_ = opcode_of(now_);
    is_open_ = true;
    read_sources();
  }

  void on(const events::access& event) override {
    if (!is_open_) return;
    for (const int lane : lanes_of{event.batch.offsets.lanes}) {
      const span bytes{event.batch.bytes_of(lane), event.bytes, lane,
                       event.batch.target.is_local() ? event.now.warp : nullptr};
      if (event.how.reads) collect(bytes);
      if (!event.how.writes) continue;
      const allocation* const home = event.batch.target.home;
      if (home == nullptr) {
        written_.push_back(bytes);
      } else if (!home->is_exempt && !incoming_.empty()) {
        stores_.push_back({bytes, place_of(*event.now.warp, event.batch, lane)});
      }
    }
  }

  void on(const events::parameter_copy& event) override {
    finish();
    for (const int lane : lanes_of{tags_.empty() ? 0 : event.lanes}) {
      const span to{event.warp.local_memory(lane, event.to), event.bytes, lane, &event.warp};
      erase(to);
      if (event.from == events::parameter_copy::from_driver) continue;
      for_each_tag({event.warp.local_memory(lane, event.from), event.bytes, lane, &event.warp},
                   [&](std::uint64_t offset, const tag& found) { tags_[to.key(offset)] = found; });
    }
  }

  void on(const events::function_exit& /*event*/) override { finish(); }

  void on(const events::launch_pause& event) override {
    // After a fault the registers are gone.
    is_open_ = is_open_ && !event.has_ended;
    finish();
  }

 private:
  using role = signature::role;

  struct origin {
    site_number site;
    index3 block;
    index3 thread;
    std::string how;  // "ex2.approx.f32 made inf from 200"
  };

  struct tag {
    std::uint32_t origin;
    number_format format;
    std::uint64_t bits;

    /// A NaN's payload may change on its way, and so may a sign.
    [[nodiscard]] bool matches(const std::byte* place) const {
      const std::uint64_t found = format.bits_at(place);
      return format.bytes > 2 ? format.kind_of(found) == format.kind_of(bits) : found == bits;
    }
  };

  /// A host address. A warp's local memory moves when it grows, so there it is the warp and an offset.
  using tag_key = std::pair<const warp_state*, std::uint64_t>;

  struct span {
    const std::byte* first;
    std::uint64_t size;
    int lane;
    const warp_state* local_to = nullptr;

    [[nodiscard]] tag_key key(std::uint64_t offset) const {
      if (local_to == nullptr) return {nullptr, reinterpret_cast<std::uintptr_t>(first) + offset};
      const auto in_lane = static_cast<std::uint64_t>(first - local_to->local.data()) % local_to->local_stride;
      return {local_to, (static_cast<std::uint64_t>(lane) << 32) + in_lane + offset};
    }
  };

  struct source_tag {
    tag value;
    int lane;
  };

  struct global_store {
    span bytes;
    memory_place place;
  };

  static constexpr int most_sources = 3;

  /// The numbers that one lane gives to arithmetic.
  struct lane_sources {
    std::uint64_t bits[most_sources];
    special worst_untagged;
  };

  [[nodiscard]] static signature signature_at(const step& now) {
    const std::string_view opcode = opcode_of(now);
    if (now.instruction->data.kind != dependence::selects ||
        !logarithm_pattern::ends_at(now.warp->frame->callee->source().body, now.instruction->statement))
      return signature_of(opcode);
    const number_format format = format_named(opcode.substr(opcode.find('.') + 1));
    return {role::ends_logarithm, format, format};
  }

  [[nodiscard]] span register_of(int index, int lane) const {
    const operand& which = now_.instruction->operands[index];
    const unsigned cell = which.size == width::wide ? 8 : 4;
    return {now_.place(which) + std::size_t{cell} * static_cast<unsigned>(lane),
            which.bytes != 0 ? std::min<unsigned>(which.bytes, cell) : cell, lane};
  }

  /// Whether any lane's sources may reach any lane's results.
  [[nodiscard]] bool crosses_lanes() const { return now_.instruction->control != control_flow::next; }

  void erase(span bytes) { tags_.erase(tags_.lower_bound(bytes.key(0)), tags_.lower_bound(bytes.key(bytes.size))); }

  /// It leaves out a tag whose bytes something has overwritten unseen.
  template <class Visit>
  void for_each_tag(span bytes, Visit visit) {
    const tag_key first = bytes.key(0);
    const tag_key end = bytes.key(bytes.size);
    for (auto each = tags_.lower_bound(first); each != tags_.end() && each->first < end; ++each) {
      const std::uint64_t offset = each->first.second - first.second;
      const bool fits = offset + each->second.format.bytes <= bytes.size;
      if (fits && each->second.matches(bytes.first + offset)) visit(offset, each->second);
    }
  }

  void collect(span bytes) {
    for_each_tag(bytes, [&](std::uint64_t /*offset*/, const tag& found) { incoming_.push_back({found, bytes.lane}); });
  }

  void read_sources() {
    const instruction& current = *now_.instruction;
    for (lane_sources& each : sources_) each.worst_untagged = special::none;
    int results = 0;
    for (int index = 0; index < current.operand_count; ++index) {
      const operand& which = current.operands[index];
      results += which.is_written ? 1 : 0;
      if (which.is_written || which.size == width::predicate) continue;
      if (types_.does == role::ends_logarithm && index == 1) continue;  // its constant explains nothing
      const int first_addend = current.operand_count - results * static_cast<int>(types_.addend.bytes) /
                                                           static_cast<int>(std::max(types_.result.bytes, 1U));
      for (const int lane : lanes_of{now_.active}) {
        if (current.data.kind == dependence::selects && now_.get<bool>(3, lane) != (index == 1)) continue;
        const span bytes = register_of(index, lane);
        const std::size_t before = incoming_.size();
        if (!tags_.empty()) collect(bytes);
        const number_format format = index >= first_addend ? types_.addend : types_.source;
        if (format.bytes == 0) continue;
        if (index - results < most_sources) sources_[lane].bits[index - results] = now_.get_any(index, lane);
        special& worst = sources_[crosses_lanes() ? 0 : lane].worst_untagged;
        for (unsigned at = 0; incoming_.size() == before && at < (types_.packs_source ? bytes.size : 1);
             at += format.bytes)
          worst = std::max(worst, format.kind_of(format.bits_at(bytes.first + at)));
      }
    }
  }

  void finish() {
    if (!std::exchange(is_open_, false)) return;
    const instruction& current = *now_.instruction;
    // A warp-wide instruction that only some lanes have reached has not run yet.
    const bool has_run = current.control != control_flow::whole_warp || now_.active == now_.warp->live;
    for (int index = 0; has_run && index < current.operand_count; ++index) {
      if (!current.operands[index].is_written || current.operands[index].size == width::predicate) continue;
      for (const int lane : lanes_of{now_.active}) {
        const span result = register_of(index, lane);
        if (!tags_.empty()) erase(result);
        types_.does == role::moves_bits ? pass_bits(result) : tag_numbers(result);
      }
    }
    for (const span bytes : written_) {
      erase(bytes);
      pass_bits(bytes);
    }
    for (const global_store& each : stores_)
      for_each_match(each.bytes, [&](std::uint64_t offset, const tag& stored) { report(each, offset, stored); });
    incoming_.clear();
    written_.clear();
    stores_.clear();
  }

  template <class Visit>
  void for_each_match(span bytes, Visit visit) const {
    const tag* previous = nullptr;
    for (const auto& [each, lane] : incoming_) {
      if ((lane != bytes.lane && !crosses_lanes()) ||
          (previous != nullptr && previous->origin == each.origin && previous->bits == each.bits))
        continue;
      previous = &each;
      for (std::uint64_t at = 0; at + each.format.bytes <= bytes.size; at += each.format.bytes) {
        if (each.matches(bytes.first + at)) visit(at, each);
      }
    }
  }

  void pass_bits(span to) {
    for_each_match(to, [&](std::uint64_t offset, const tag& moved) {
      tags_[to.key(offset)] = {moved.origin, moved.format, moved.format.bits_at(to.first + offset)};
    });
  }

  void tag_numbers(span result) {
    const number_format format = types_.result;
    for (unsigned at = 0; at < (types_.packs_result ? result.size : 1); at += format.bytes) {
      const std::uint64_t bits = format.bits_at(result.first + at);
      // Nothing is made if a source without a tag explains the result.
      if (format.kind_of(bits) <= sources_[crosses_lanes() ? 0 : result.lane].worst_untagged) continue;
      std::uint32_t first = UINT32_MAX;
      for (const auto& [each, lane] : incoming_) {
        if (lane == result.lane || crosses_lanes()) first = std::min(first, each.origin);
      }
      if (first == UINT32_MAX && types_.does == role::passes_on) continue;
      tags_[result.key(at)] = {first != UINT32_MAX ? first : add_origin(result.lane, at, bits), format, bits};
    }
  }

  [[nodiscard]] std::uint32_t add_origin(int lane, unsigned offset, std::uint64_t bits) {
    // A loop may make them without end, so beyond a limit a site's latest one stands for the rest.
    constexpr std::size_t most_origins = 1 << 16;
    if (site_ >= latest_origins_.size()) latest_origins_.resize(site_ + 1);
    std::uint32_t& latest = latest_origins_[site_];
    if (latest != 0 && origins_.size() >= most_origins) return latest - 1;

    const instruction& current = *now_.instruction;
    std::string how = std::string(opcode_) + " made " + number_text(types_.result, bits);
    if (types_.does == role::ends_logarithm) how = "a logarithm made -inf from 0";
    const int count = types_.does == role::computes && types_.source.bytes != 0
                          ? std::min(current.operand_count - 1, most_sources)
                          : 0;
    for (int index = 0; index < count; ++index) {
      const std::uint64_t source = sources_[lane].bits[index] >> (types_.packs_source ? offset * 8 : 0);
      how += (index == 0 ? " from " : index + 1 == count ? " and " : ", ") + number_text(types_.source, source);
    }
    origins_.push_back({site_, now_.warp->block->id, thread_index(grid_, now_.warp->index, lane), how});
    latest = static_cast<std::uint32_t>(origins_.size());
    return latest - 1;
  }

  void report(const global_store& store, std::uint64_t offset, const tag& stored) {
    const origin& made = origins_[stored.origin];
    if (!found_.is_first(finding_kind::not_finite, sites_.source_site(made.site), sites_.source_site(site_))) return;
    finding result{
        finding_kind::not_finite,
        number_text(stored.format, stored.format.bits_at(store.bytes.first + offset)) + " is stored to global memory",
        made.how + "\n", std::string(grid_.kernel.name)};
    result.accesses.push_back({made.block, made.thread, sites_.backtrace_of(made.site)});
    result.accesses.push_back(
        {now_.warp->block->id, thread_index(grid_, now_.warp->index, store.bytes.lane), sites_.backtrace_of(site_)});
    result.place = store.place;
    result.place.offset += static_cast<std::int64_t>(offset);
    found_.add(result);
  }

  grid_state& grid_;
  site_table& sites_;
  report::pending_findings& found_;
  std::vector<signature> signatures_;  // by site
  std::map<tag_key, tag> tags_;
  std::vector<origin> origins_;                // in the order in which they were made
  std::vector<std::uint32_t> latest_origins_;  // by site, counting from 1

  // The instruction that was announced last.
  bool is_open_ = false;
  step now_{};
  site_number site_ = 0;
  std::string_view opcode_;
  signature types_;
  lane_sources sources_[warp_size]{};
  std::vector<source_tag> incoming_;
  std::vector<span> written_;  // in shared and local memory
  std::vector<global_store> stores_;
};

std::unique_ptr<observer> make_tracker(grid_state& grid, report::pending_findings& found) {
  return std::unique_ptr<observer>(new tracker(grid, found));
}

}  // namespace ktest::detail::sim::tools::finite
