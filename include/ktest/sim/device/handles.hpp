// The program's handles of streams, events and the like. A handle is a number that is never reused, so a stale or wild
// one is an error and is never dereferenced.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <ktest/sim/device/errors.hpp>

namespace ktest::detail::sim::device {

/// The numbers between a graph's handle and the next handle are those of its nodes.
inline constexpr std::uint64_t handle_spacing = 1 << 24;

/// No address has the top bit set, so a handle is never mistaken for a pointer.
[[nodiscard]] inline std::uint64_t new_handle() {
  static std::atomic<std::uint64_t> last{std::uint64_t{1} << 63};
  return last += handle_spacing;
}

[[nodiscard]] inline std::uint64_t number_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

[[nodiscard]] inline void* as_pointer(std::uint64_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr): a handle, or a device address
}

/// Converts to whichever pointer type the front end uses for it.
struct handle {
  std::uint64_t number = 0;

  template <class Opaque>
  operator Opaque*() const {
    return static_cast<Opaque*>(as_pointer(number));
  }
};

using number_list = std::vector<std::uint64_t>;

[[nodiscard]] inline bool contains(const number_list& list, std::uint64_t wanted) {
  return std::find(list.begin(), list.end(), wanted) != list.end();
}

inline void erase(number_list& list, std::uint64_t unwanted) {
  list.erase(std::remove(list.begin(), list.end(), unwanted), list.end());
}

/// Shared objects in the order of their numbers. A loop over it may add and erase entries.
template <class Object>
class number_map {
 public:
  struct entry {
    std::uint64_t number;
    Object& object;
  };

  struct iterator {
    const number_map* map;
    std::uint64_t number;
    Object* object;

    entry operator*() const { return {number, *object}; }
    void operator++() { *this = map->first_from(number + 1); }
    bool operator!=(const iterator& other) const { return object != other.object; }
  };

  [[nodiscard]] iterator begin() const { return first_from(0); }
  [[nodiscard]] iterator end() const { return {}; }
  [[nodiscard]] std::size_t size() const { return objects_.size(); }

  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Object> find(std::uint64_t number) const {
    const auto found = objects_.find(number);
    return found != objects_.end() ? std::static_pointer_cast<Object>(found->second) : nullptr;
  }

  /// Adds a default object if there is none.
  Object& operator[](std::uint64_t number) {
    std::shared_ptr<void>& found = objects_[number];
    if (!found) found = std::make_shared<Object>();
    return *static_cast<Object*>(found.get());
  }

  void put(std::uint64_t number, const std::shared_ptr<Object>& object) { objects_[number] = object; }
  bool erase(std::uint64_t number) { return objects_.erase(number) != 0; }

 private:
  [[nodiscard]] iterator first_from(std::uint64_t number) const {
    const auto found = objects_.lower_bound(number);
    return found != objects_.end() ? iterator{this, found->first, static_cast<Object*>(found->second.get())} : end();
  }

  std::map<std::uint64_t, std::shared_ptr<void>> objects_;  // one type for all objects, since each is slow to compile
};

/// The objects of one kind that the program has handles of.
template <class Object>
class handle_table {
 public:
  explicit handle_table(error if_unknown) : if_unknown_(if_unknown) {}

  handle add(const std::shared_ptr<Object>& object, std::uint64_t number = new_handle()) {
    objects_.put(number, object);
    return {number};
  }

  [[nodiscard]] std::shared_ptr<Object> at(const void* key) const {
    std::shared_ptr<Object> found = objects_.find(number_of(key));
    require(found != nullptr, if_unknown_);
    return found;
  }

  [[nodiscard]] const number_map<Object>& all() const { return objects_; }

  void remove(const void* key) { require(objects_.erase(number_of(key)), if_unknown_); }
  void remove_if_present(std::uint64_t number) { objects_.erase(number); }

 private:
  error if_unknown_;
  number_map<Object> objects_;
};

/// Data that a front end keeps with an object of the device, always as the same type.
class attachment {
 public:
  template <class Data>
  [[nodiscard]] Data& as() {
    if (!data_) data_ = std::make_shared<Data>();
    return *static_cast<Data*>(data_.get());
  }

 private:
  std::shared_ptr<void> data_;
};

}  // namespace ktest::detail::sim::device
