// Notes each run's start and end in a mapped file, which outlives the process. Java creates the
// file and reads it at the next launch. schemas/trailer.yaml has its layout. Thread-safe.
#pragma once

#include <cstdint>
#include <string>

#include "profiling/contents.h"

namespace etprof::internal {

class Journal {
 public:
  // Throws kAccessFailed unless the file can be mapped and has a journal's size.
  explicit Journal(const std::string& path);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // Gives the slot to pass to end(), or null if all are in use.
  char* begin(RunSource& source) noexcept;
  static void end(char* slot) noexcept;

  void count_recorded_run() noexcept;

 private:
  char* memory_;
};

}  // namespace etprof::internal
