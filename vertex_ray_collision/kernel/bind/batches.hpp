// Long calls: spread over threads, and ended by Ctrl-C.
#pragma once

#include <future>
#include <system_error>
#include <thread>

#include "../watchdog.hpp"
#include "common.hpp"

namespace vrc::bind {

// Runs Python's signal handlers, and passes on what they raise.
void poll_signals() {
  const py::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// Calls work(first, count, watchdog) for all of `rows` rows, `chunk` at a time. The GIL must be
// released. No thread outlives the call.
template <class Work>
void for_each_chunk(size_t rows, size_t chunk, size_t threads, const Watchdog& watchdog,
                    Work work) {
  std::atomic<size_t> next{0};
  std::atomic<bool> cancelled{false};
  const auto take_chunks = [&](Watchdog& own) {
    for (size_t first; (first = next.fetch_add(chunk)) < rows;) {
      own.check();
      work(first, std::min(chunk, rows - first), own);
    }
  };
  // The first error ends the other threads, and is the one that the caller gets.
  const auto or_cancel = [&](auto step) {
    try {
      step();
    } catch (const Cancelled&) {
    } catch (...) {
      cancelled = true;
      throw;
    }
  };
  const auto help = [&] {
    Watchdog own = watchdog.in_batch(cancelled, false);
    or_cancel([&] { take_chunks(own); });
  };

  // More threads than cores gain nothing, and their stacks may use up a limited address space.
  const size_t cores = std::max(std::thread::hardware_concurrency(), 2u);
  const size_t wanted = std::min({threads, rows / chunk, cores});
  std::vector<std::future<void>> helpers;
  helpers.reserve(wanted);
  try {
    while (helpers.size() + 1 < wanted) helpers.push_back(std::async(std::launch::async, help));
  } catch (const std::system_error&) {  // The threads that did start share the work.
  }
  Watchdog own = watchdog.in_batch(cancelled, true);
  or_cancel([&] {
    take_chunks(own);
    for (const auto& helper : helpers)
      while (helper.wait_for(Watchdog::kPollPeriod) != std::future_status::ready) own.check();
  });
  for (auto& helper : helpers) helper.get();
}

}  // namespace vrc::bind
