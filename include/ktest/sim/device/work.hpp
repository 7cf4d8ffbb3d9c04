// One operation in a stream, or one node of a graph.
#pragma once

#include <memory>
#include <utility>

#include <ktest/sim/device/loaded_kernel.hpp>
#include <ktest/sim/device/transfer.hpp>

namespace ktest::detail::sim::device {

struct event;
struct graph;

struct kernel_work {
  std::shared_ptr<loaded_kernel> code;
  const void* function = nullptr;  // the key by which the program named it
  launch request{};
  bool may_overlap = false;  // the kernel before it, as a programmatic dependent launch
};

/// A front end wraps its callbacks, whose signatures differ, in `invoke`.
struct host_work {
  void (*invoke)(const host_work& self, error status);
  void (*function)();
  void* data;
  void* stream = nullptr;
  bool runs_after_fault = false;
};

enum class work_kind { empty, kernel, copy, fill, host, free, allocate, record_event, wait_for_event, child_graph };

/// Only the members for its kind mean anything. The kinds from `allocate` on occur only in graphs.
struct work {
  work_kind kind = work_kind::empty;
  kernel_work launched{};
  copy_work copy{};
  fill_work fill{};
  host_work host{};
  void* address = nullptr;              // that is allocated or freed
  std::shared_ptr<void> reservation{};  // of the address that is allocated
  std::shared_ptr<event> target{};      // that is recorded or waited for
  std::shared_ptr<graph> child{};
  call_site origin{};  // the call that queued it, or added it to its graph
  attachment front_end{};

  explicit work(work_kind what = work_kind::empty) : kind(what) {}
  work(kernel_work what) : kind(work_kind::kernel), launched(std::move(what)) {}
  work(copy_work what) : kind(work_kind::copy), copy(std::move(what)) {}
  work(const fill_work& what) : kind(work_kind::fill), fill(what) {}
  work(const host_work& what) : kind(work_kind::host), host(what) {}
  work(work_kind what, std::shared_ptr<event> of) : kind(what), target(std::move(of)) {}
  work(work_kind what, void* memory) : kind(what), address(memory) {}

  [[nodiscard]] bool manages_memory() const { return kind == work_kind::allocate || kind == work_kind::free; }
};

}  // namespace ktest::detail::sim::device
