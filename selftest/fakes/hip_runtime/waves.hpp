// Runs a grid on one thread. Each lane is a fibre, which goes on by itself until it needs the rest of its wave.
#pragma once

#include <hip/hip_runtime_api.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <new>
#include <utility>
#include <vector>

namespace stand_in {

using lane_mask = std::uint64_t;

enum class wave_state { running, at_barrier, at_grid_barrier, ended };

struct wave;

struct lane {
  static constexpr std::size_t stack_bytes = 256 << 10;

  lane() {
    ::getcontext(&context);
    stack = ::mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) throw std::bad_alloc();
  }

  ucontext_t context{};
  void* stack;
  wave* of = nullptr;
  unsigned number = 0;  // in its wave
  dim3 thread;
  bool has_ended = false;
  std::vector<int> place;  // of each call that it is in, outermost first
  std::uint32_t operand = 0;
  wave_state asks_for = wave_state::running;
};

struct wave {
  dim3 group;
  std::vector<lane*> lanes;
  wave_state state = wave_state::running;
  lane_mask active = 0;                      // the lanes of the last meeting, which are the next to run
  std::array<std::uint32_t, 64> operands{};  // that they brought to it

  [[nodiscard]] bool is_active(unsigned number) const { return number < 64 && (active >> number & 1) != 0; }
};

struct launch {
  void (*entry)(void** arguments);
  void** arguments;
  dim3 grid;
  dim3 group;
  unsigned wave_size;
  bool is_cooperative;
  char* lds;  // one group's
  char* lds_end;
};

inline std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

enum class ending { finished, trapped, faulted };

class machine {
 public:
  const launch* running = nullptr;
  lane* current = nullptr;
  std::uint64_t launches = 0;

  [[nodiscard]] ending run(const launch& work) {
    running = &work;
    ending_ = ending::finished;
    ++launches;
    const std::uint64_t count = volume(work.grid);
    const std::uint64_t resident = work.is_cooperative ? count : 1;
    for (std::uint64_t first = 0; first < count && ending_ == ending::finished; first += resident) {
      std::vector<group> groups(resident);
      for (std::uint64_t index = 0; index < resident; ++index) start(groups[index], first + index, index);
      run_together(groups);
    }
    running = nullptr;
    return ending_;
  }

  /// Returns once all lanes that are coming to this place have, and the wave is no longer held as they ask.
  const wave& meet(std::uint32_t operand, wave_state then = wave_state::running) {
    current->operand = operand;
    current->asks_for = then;
    ::swapcontext(&current->context, &scheduler_);
    return *current->of;
  }

  [[noreturn]] void end_launch(ending how) {
    ending_ = how;
    ::setcontext(&scheduler_);
    __builtin_unreachable();
  }

 private:
  struct group {
    std::vector<wave> waves;
    std::vector<char> lds;  // while another group has the real one
  };

  static dim3 unflatten(std::uint64_t index, dim3 size) {
    return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
            static_cast<unsigned>(index / size.x / size.y)};
  }

  static void run_lane();

  void start(group& fresh, std::uint64_t index, std::uint64_t slot) {
    const std::uint64_t threads = volume(running->group);
    lanes_.resize(std::max(lanes_.size(), (slot + 1) * threads));
    fresh.waves.resize((threads - 1) / running->wave_size + 1);
    for (std::uint64_t rank = 0; rank < threads; ++rank) {
      lane& each = lanes_[slot * threads + rank];
      each.of = &fresh.waves[rank / running->wave_size];
      each.number = rank % running->wave_size;
      each.thread = unflatten(rank, running->group);
      each.has_ended = false;
      each.place.clear();
      each.context.uc_stack = {each.stack, 0, lane::stack_bytes};
      each.context.uc_link = &scheduler_;
      ::makecontext(&each.context, run_lane, 0);
      each.of->group = unflatten(index, running->grid);
      each.of->lanes.push_back(&each);
      each.of->active |= lane_mask{1} << each.number;
    }
  }

  /// Runs the active lanes to their next meeting. Then those that are furthest behind are the active ones.
  void step(wave& one) {
    const lane* last = nullptr;
    for (lane* const each : one.lanes) {
      if (one.is_active(each->number) && ending_ == ending::finished)
        ::swapcontext(&scheduler_, &(current = each)->context);
      if (!each->has_ended && (last == nullptr || each->place < last->place)) last = each;
    }
    one.state = last != nullptr && ending_ == ending::finished ? last->asks_for : wave_state::ended;
    one.active = 0;
    for (const lane* const each : one.lanes) {
      if (each->has_ended || each->place != last->place) continue;
      one.active |= lane_mask{1} << each->number;
      one.operands[each->number] = each->operand;
    }
  }

  static bool has(const group& one, wave_state state) {
    return std::any_of(one.waves.begin(), one.waves.end(), [&](const wave& each) { return each.state == state; });
  }

  static void release(group& one, wave_state from) {
    for (wave& each : one.waves) each.state = each.state == from ? wave_state::running : each.state;
  }

  /// Until it has ended, or waits for the rest of the grid. As on the hardware, a barrier waits for no ended wave.
  void advance(group& one) {
    while (has(one, wave_state::running)) {
      for (wave& each : one.waves) {
        if (each.state == wave_state::running) step(each);
      }
      if (!has(one, wave_state::running) && !has(one, wave_state::at_grid_barrier))
        release(one, wave_state::at_barrier);
    }
  }

  void run_together(std::vector<group>& groups) {
    for (bool is_waiting = true; std::exchange(is_waiting, false) && ending_ == ending::finished;) {
      for (group& each : groups) {
        std::copy(each.lds.begin(), each.lds.end(), running->lds);
        release(each, wave_state::at_grid_barrier);
        advance(each);
        if (!has(each, wave_state::at_grid_barrier)) continue;
        each.lds.assign(running->lds, running->lds_end);
        is_waiting = true;
      }
    }
  }

  std::deque<lane> lanes_;
  ucontext_t scheduler_{};
  ending ending_ = ending::finished;
};

inline machine gpu;

inline void machine::run_lane() {
  gpu.running->entry(gpu.running->arguments);
  gpu.current->has_ended = true;
}

}  // namespace stand_in
