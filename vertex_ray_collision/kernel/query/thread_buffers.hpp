// Memory that the queries of one thread reuse, so that a short one allocates nothing.
#pragma once

#include "queries.hpp"

namespace vrc::VRC_ISA {

// Takes the thread's buffers for its lifetime. A query that begins meanwhile gets new ones: Python
// runs signal handlers in the middle of a long query, and those may make queries of their own.
template <class Buffers>
class ThreadBuffers {
 public:
  ThreadBuffers() : spare_(spare()), own_(std::move(spare_)) {
    if (!own_) own_ = std::make_unique<Buffers>();
  }
  ~ThreadBuffers() { spare_ = std::move(own_); }

  Buffers* operator->() const { return own_.get(); }

 private:
  static std::unique_ptr<Buffers>& spare() {
    static thread_local std::unique_ptr<Buffers> buffers;
    return buffers;
  }

  std::unique_ptr<Buffers>& spare_;
  std::unique_ptr<Buffers> own_;
};

}  // namespace vrc::VRC_ISA
