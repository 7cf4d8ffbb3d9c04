// Holds a list of tools, and passes each event to those that want it. All calls are resolved at compile time.
//
// A tool is a class with one instance for each device:
//
//   struct tool {
//     // An observer for this launch, or null. A third parameter may ask for the observer of an earlier tool.
//     std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& found);
//     // Optional, for each event of the device.
//     void on(const events::host_copy& event, device_state& device, report::pending_findings& found);
//   };
//
// An observer has an `on(const events::NAME&)` for each event that it wants.
#pragma once

#include <memory>
#include <utility>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools {

using namespace model;

/// Calls `on` if the observer has one for these arguments. Pass 0 as the first argument.
template <class Observer, class... Arguments>
KTEST_DETAIL_INLINE auto notify(int /*preferred*/, Observer& observer, Arguments&... arguments)
    -> decltype(observer.on(arguments...)) {
  return observer.on(arguments...);
}

template <class... Arguments>
KTEST_DETAIL_INLINE void notify(long /*fallback*/, Arguments&... /*arguments*/) {}

template <class Observer>
struct observer_slot {
  std::unique_ptr<Observer> observer;
};

/// Converts to a pointer to any tool's observer.
template <class Observers>
struct any_observer {
  const Observers& all;

  template <class Observer>
  operator const Observer*() const {
    return static_cast<const observer_slot<Observer>&>(all).observer.get();
  }
};

template <class Tool, class Others>
auto start_tool(Tool& tool, grid_state& grid, report::pending_findings& found, const Others& /*others*/)
    -> decltype(tool.start(grid, found)) {
  return tool.start(grid, found);
}

template <class Tool, class Others>
auto start_tool(Tool& tool, grid_state& grid, report::pending_findings& found, const Others& others)
    -> decltype(tool.start(grid, found, others)) {
  return tool.start(grid, found, others);
}

template <class Tool>
using slot_of =
    observer_slot<typename decltype(start_tool(std::declval<Tool&>(), std::declval<grid_state&>(),
                                               std::declval<report::pending_findings&>(), nullptr))::element_type>;

/// Tools get each event in the order of the list.
template <class... Tools>
struct toolbox {
  struct of_device : Tools... {
    template <class Event>
    void deliver(const Event& event, device_state& device, report::pending_findings& found) {
      (notify(0, static_cast<Tools&>(*this), event, device, found), ...);
    }
  };

  struct of_launch : slot_of<Tools>... {
    /// Whether any tool observes the launch.
    bool start(of_device& tools, grid_state& grid, report::pending_findings& found) {
      const any_observer<of_launch> others{*this};
      ((observer_of<Tools>() = start_tool(static_cast<Tools&>(tools), grid, found, others)), ...);
      return (... || observer_of<Tools>());
    }

    template <class Event>
    KTEST_DETAIL_INLINE void deliver(const Event& event) {
      ((observer_of<Tools>() ? notify(0, *observer_of<Tools>(), event) : void()), ...);
    }

   private:
    template <class Tool>
    KTEST_DETAIL_INLINE auto& observer_of() {
      return static_cast<slot_of<Tool>&>(*this).observer;
    }
  };
};

}  // namespace ktest::detail::sim::tools
