// Ends a long query, by an exception, when its time is up or its caller is interrupted.
#pragma once

#include <atomic>
#include <chrono>

#include "math.hpp"

namespace vrc {

// Thrown in a batch's other threads once one has failed. It never reaches Python.
struct Cancelled {};

// Each thread has its own.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  // `poll` throws if the caller was interrupted. `late` is the error's text after `timeout`
  // seconds.
  explicit Watchdog(void (*poll)() = nullptr, double timeout = kInfinity, const char* late = "")
      : poll_(poll), late_(late) {
    const Clock::time_point now = Clock::now();
    deadline_ = now + std::chrono::microseconds(int64_t(std::min(timeout, 1e9) * 1e6));
    next_poll_ = now + kPollPeriod;
  }

  // For one thread of a batch. Only the thread that made the call may poll.
  Watchdog in_batch(const std::atomic<bool>& cancelled, bool is_caller) const {
    Watchdog copy = *this;
    copy.cancelled_ = &cancelled;
    if (!is_caller) copy.poll_ = nullptr;
    return copy;
  }

  void check() {
    if (cancelled_ && cancelled_->load(std::memory_order_relaxed)) throw Cancelled{};
    const Clock::time_point now = Clock::now();
    if (now > deadline_) throw InputError(late_);
    if (!poll_ || now < next_poll_) return;
    poll_();
    next_poll_ = Clock::now() + kPollPeriod;
  }

  static constexpr std::chrono::milliseconds kPollPeriod{100};

 private:
  void (*poll_)();
  const char* late_;
  const std::atomic<bool>* cancelled_ = nullptr;
  Clock::time_point deadline_, next_poll_;
};

}  // namespace vrc
