// The values of one run, as they cross JNI. Frame.java is the other side.
#pragma once

#include <jni.h>

#include <array>
#include <cstddef>

#include "etprof/metadata.h"
#include "etprof/model.h"
#include "generated/bindings.h"

namespace etprof::jni {

using Slot = std::array<jlong, kSlotSize>;

Slot describe(const ValueInfo& value);

// Java has checked that each slot describes its object truly.
class Frame {
 public:
  Frame(JNIEnv* env, jlong address, jobjectArray objects)
      : env_(env),
        entries_(reinterpret_cast<Entry*>(static_cast<uintptr_t>(address))),
        objects_(objects) {}

  // Gives the call the input at the same place in the frame.
  void give_input(Call& call, jsize place) const;

  // Does what the slot at `place` asks with the call's output `index`.
  void receive_output(const Call& call, size_t index, jsize place) const;

 private:
  struct Entry {
    Slot slot;
    char inline_data[kInlineBytes];
  };

  void fill(const TensorView& output, size_t index, const Slot& slot, jsize place) const;
  void hand_over(const Value& output, Slot& slot, jsize place) const;

  JNIEnv* env_;
  Entry* entries_;
  jobjectArray objects_;
};

}  // namespace etprof::jni
