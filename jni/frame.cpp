#include "frame.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "convert.h"
#include "errors.h"

namespace etprof::jni {
namespace {

static_assert(kSlotSize == kSlotShape + kMaxRank);

// The memory of a Java array or direct buffer. While an array is held, the collector may have to
// wait and no other JNI function may be called, so hold it for one copy only.
class Memory {
 public:
  enum Access : jint { kRead = JNI_ABORT, kWrite = 0 };

  Memory(JNIEnv* env, jobject object, bool direct, Access access)
      : env_(env),
        array_(direct ? nullptr : static_cast<jarray>(object)),
        access_(access),
        data_(direct ? env->GetDirectBufferAddress(object)
                     : checked(env->GetPrimitiveArrayCritical(array_, nullptr))) {}
  ~Memory() {
    if (array_ != nullptr) env_->ReleasePrimitiveArrayCritical(array_, data_, access_);
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  void* data() const { return data_; }

 private:
  JNIEnv* env_;
  jarray array_;
  Access access_;
  void* data_;
};

bool has(const Slot& slot, jint flag) { return (slot[kSlotFlags] & flag) != 0; }

TensorView tensor_in(const Slot& slot, const void* data) {
  const auto rank = static_cast<size_t>(slot[kSlotRank]);
  return {static_cast<DType>(slot[kSlotDtype]), rank,
          // jlong and int64_t are the same size, but on macOS not the same type.
          reinterpret_cast<const int64_t*>(&slot[kSlotShape]),
          has(slot, kFlagChannelsLast) ? channels_last_order(rank) : nullptr, data,
          static_cast<size_t>(slot[kSlotBits])};
}

void put_tensor(Slot& slot, DType dtype, const int64_t* shape, size_t rank) {
  if (rank > kMaxRank) {
    throw Error(ErrorCode::kNotSupported,
                "A tensor has " + std::to_string(rank) + " dimensions; the most is 16.");
  }
  slot[kSlotDtype] = static_cast<jlong>(dtype);
  slot[kSlotRank] = static_cast<jlong>(rank);
  std::copy_n(shape, rank, &slot[kSlotShape]);
}

template <typename To, typename From>
To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

jarray new_array(JNIEnv* env, jlong primitive, size_t nbytes) {
  switch (primitive) {
    case kPrimitiveByte:
      return env->NewByteArray(array_length(nbytes));
    case kPrimitiveShort:
      return env->NewShortArray(array_length(nbytes / sizeof(jshort)));
    case kPrimitiveInt:
      return env->NewIntArray(array_length(nbytes / sizeof(jint)));
    case kPrimitiveLong:
      return env->NewLongArray(array_length(nbytes / sizeof(jlong)));
    case kPrimitiveFloat:
      return env->NewFloatArray(array_length(nbytes / sizeof(jfloat)));
    default:
      return env->NewDoubleArray(array_length(nbytes / sizeof(jdouble)));
  }
}

std::string shape_text(const TensorView& tensor) {
  std::string text = "[";
  for (size_t i = 0; i < tensor.rank; ++i) {
    text += (i == 0 ? "" : ", ") + std::to_string(tensor.shape[i]);
  }
  return text + "]";
}

// The part of an output that a slot with kFlagRows asks for.
TensorView rows_of(const TensorView& output, const Slot& slot) {
  const jlong count = slot[kSlotShape], length = slot[kSlotShape + 1], first = slot[kSlotShape + 2];
  const size_t row_bytes = length * element_size(output.dtype);
  if (output.dim_order != nullptr || length == 0 || length != output.shape[output.rank - 1] ||
      first < 0 || first > static_cast<jlong>(output.nbytes / row_bytes) - count) {
    throw Error(ErrorCode::kInvalidArgument,
                "The run gave output 0 the shape " + shape_text(output) + ", which lacks " +
                    std::to_string(count) + " contiguous row(s) of " + std::to_string(length) +
                    " from row " + std::to_string(first) + ".");
  }
  return tensor_in(slot, static_cast<const char*>(output.data) + first * row_bytes);
}

}  // namespace

Slot describe(const ValueInfo& value) {
  Slot slot{};
  slot[kSlotKind] = static_cast<jlong>(value.kind);
  put_tensor(slot, value.dtype, value.shape.data(), value.shape.size());
  const uint8_t* channels_last = channels_last_order(value.dim_order.size());
  if (channels_last && std::equal(value.dim_order.begin(), value.dim_order.end(), channels_last)) {
    slot[kSlotFlags] |= kFlagChannelsLast;
  }
  if (value.dynamic) slot[kSlotFlags] |= kFlagDynamic;
  return slot;
}

void Frame::give_input(Call& call, jsize place) const {
  const Slot& slot = entries_[place].slot;
  const auto index = static_cast<size_t>(place);
  switch (slot[kSlotKind]) {
    case kKindTensor: {
      if (has(slot, kFlagInline)) {
        return call.set_input(index, tensor_in(slot, entries_[place].inline_data));
      }
      const LocalRef object(env_, env_->GetObjectArrayElement(objects_, place));
      const Memory memory(env_, object.get(), has(slot, kFlagDirect), Memory::kRead);
      return call.set_input(index, tensor_in(slot, memory.data()));
    }
    case kKindString: {
      const LocalRef object(env_, env_->GetObjectArrayElement(objects_, place));
      const std::string text = to_text(env_, static_cast<jbyteArray>(object.get()));
      return call.set_input(index, std::string_view(text));
    }
    case kKindDouble:
      return call.set_input(index, same_bits<double>(slot[kSlotBits]));
    case kKindInt:
      return call.set_input(index, int64_t{slot[kSlotBits]});
    case kKindBool:
      return call.set_input(index, slot[kSlotBits] != 0);
    default:
      return call.set_input(index, std::monostate{});
  }
}

void Frame::receive_output(const Call& call, size_t index, jsize place) const {
  Slot& slot = entries_[place].slot;
  if (has(slot, kFlagRequested)) {
    hand_over(call.output(index), slot, place);
  } else if (slot[kSlotKind] == kKindTensor) {
    const auto output = std::get<TensorView>(call.output(index));
    fill(has(slot, kFlagRows) ? rows_of(output, slot) : output, index, slot, place);
  }
}

void Frame::fill(const TensorView& output, size_t index, const Slot& slot, jsize place) const {
  const TensorView target = tensor_in(slot, nullptr);
  if (target.nbytes != output.nbytes || !std::equal(target.shape, target.shape + target.rank,
                                                    output.shape, output.shape + output.rank)) {
    throw Error(ErrorCode::kInvalidArgument,
                "The run gave output " + std::to_string(index) + " the shape " +
                    shape_text(output) + ", but the tensor for it has " + shape_text(target) +
                    ". Give one of that shape, or call forward().");
  }
  if (has(slot, kFlagInline))
    return copy_tensor(output, entries_[place].inline_data, target.dim_order);
  if (output.nbytes == 0) return;
  const LocalRef object(env_, env_->GetObjectArrayElement(objects_, place));
  const Memory memory(env_, object.get(), has(slot, kFlagDirect), Memory::kWrite);
  // JNI may give no address for a direct buffer, such as a view of misaligned bytes on Java 8.
  if (memory.data() == nullptr) {
    throw Error(ErrorCode::kNotSupported, "This Java cannot write to the buffer of output " +
                                              std::to_string(index) + ". Use Tensor.zeros().");
  }
  copy_tensor(output, memory.data(), target.dim_order);
}

void Frame::hand_over(const Value& output, Slot& slot, jsize place) const {
  slot[kSlotKind] = static_cast<jlong>(kind_of(output));
  if (const auto* tensor = std::get_if<TensorView>(&output)) {
    put_tensor(slot, tensor->dtype, tensor->shape, tensor->rank);
    slot[kSlotBits] = static_cast<jlong>(tensor->nbytes);
    const uint8_t* order =
        has(slot, kFlagChannelsLast) ? channels_last_order(tensor->rank) : nullptr;
    if (has(slot, kFlagInline) && tensor->nbytes <= kInlineBytes) {
      return copy_tensor(*tensor, entries_[place].inline_data, order);
    }
    slot[kSlotFlags] &= ~kFlagInline;
    const LocalRef array(env_, checked(new_array(env_, slot[kSlotPrimitive], tensor->nbytes)));
    if (tensor->nbytes > 0) {
      copy_tensor(*tensor, Memory(env_, array.get(), false, Memory::kWrite).data(), order);
    }
    env_->SetObjectArrayElement(objects_, place, array.get());
  } else if (const auto* text = std::get_if<std::string_view>(&output)) {
    env_->SetObjectArrayElement(objects_, place, LocalRef(env_, from_text(env_, *text)).get());
  } else if (const auto* real = std::get_if<double>(&output)) {
    slot[kSlotBits] = same_bits<jlong>(*real);
  } else if (const auto* integer = std::get_if<int64_t>(&output)) {
    slot[kSlotBits] = *integer;
  } else if (const auto* truth = std::get_if<bool>(&output)) {
    slot[kSlotBits] = *truth;
  }
}

}  // namespace etprof::jni
