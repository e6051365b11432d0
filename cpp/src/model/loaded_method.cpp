#include "model/loaded_method.h"

#include <executorch/runtime/core/exec_aten/util/tensor_util.h>

#include <algorithm>

#include "base/text.h"
#include "model/inputs.h"
#include "model/tensors.h"

namespace etprof::internal {
namespace {

std::optional<Value> scalar_of(const et::EValue& value) {
  if (value.isNone()) return Value();
  if (value.isInt()) return Value(value.toInt());
  if (value.isDouble()) return Value(value.toDouble());
  if (value.isBool()) return Value(value.toBool());
  if (value.isString()) return Value(value.toString());
  return std::nullopt;
}

}  // namespace

LoadedMethod::LoadedMethod(LoadedProgram& program, const MethodInfo& info)
    : program_(program),
      info_(info),
      profile_({file_name(program.name()), program.fingerprint(), info.name, program.threads()}),
      output_shapes_(info.outputs.size()) {
  const LogMark mark;
  const auto meta = program.method_meta(info);
  const et::Error error = meta.ok() ? load(*meta) : meta.error();
  if (error != et::Error::Ok) program.explain_failed_load(info, error, mark.reason());
}

et::Error LoadedMethod::load(const et::MethodMeta& meta) {
  et::Error error = memory_.plan(meta, program_.state().pool());
  if (error != et::Error::Ok) return error;
  error = profile_.load([&](et::EventTracer* tracer) {
    auto method = program_.load_method(info_, memory_.manager(), tracer);
    if (method.ok()) method_.emplace(std::move(*method));
    return method.error();
  });
  if (error != et::Error::Ok) return error;
  profile_.adopt(*method_);
  return back_unplanned_tensors(meta);
}

et::Error LoadedMethod::back_unplanned_tensors(const et::MethodMeta& meta) {
  // ExecuTorch finds a method by name, so in a file with a name twice it may find another.
  if (method_->inputs_size() != info_.inputs.size() ||
      method_->outputs_size() != info_.outputs.size()) {
    return et::Error::InvalidProgram;
  }
  std::vector<executorch::aten::Tensor> tensors;
  for (size_t i = 0; i < info_.inputs.size(); ++i) {
    if (input_slot(i).isTensor()) tensors.push_back(input_slot(i).toTensor());
  }
  for (size_t i = 0; i < info_.outputs.size(); ++i) {
    if (method_->get_output(i).isTensor()) tensors.push_back(method_->get_output(i).toTensor());
  }
  for (size_t i = 0, count = meta.num_attributes(); i < count; ++i) {
    const auto attribute = meta.attribute_tensor_meta(i);
    if (!attribute.ok() || attribute->is_memory_planned()) continue;
    const auto tensor = method_->get_attribute(attribute->name());
    if (tensor.ok() && !tensor->const_data_ptr()) tensors.push_back(*tensor);
  }
  for (const auto& tensor : tensors) {
    const et::Error error = memory_.back(tensor);
    if (error != et::Error::Ok) return error;
  }
  return et::Error::Ok;
}

// Method::set_input() looks the method up by name for every tensor, and cannot rearrange one.
et::EValue& LoadedMethod::input_slot(size_t index) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return method_->mutable_input(index);
#pragma GCC diagnostic pop
}

void LoadedMethod::check_input_count(size_t count) {
  const size_t wanted = info_.inputs.size();
  if (count == wanted) return;
  const size_t index = std::min(count, wanted);
  refuse(format("it takes %zu input%s, but got %zu; ", wanted, wanted == 1 ? "" : "s", count),
         count < wanted ? InputMismatch{index, describe(info_.inputs[index]), "missing"}
                        : InputMismatch{index, "absent", "given"});
}

void LoadedMethod::set_input(size_t index, const Value& value) {
  const auto* tensor = std::get_if<TensorView>(&value);
  if (tensor ? set_tensor(index, *tensor) : set_scalar(index, value)) return;
  const auto traced = scalar_of(input_slot(index));
  const std::string expected = traced ? describe(*traced) : describe(info_.inputs[index]);
  refuse(traced ? "a scalar keeps the value that it was exported with; " : "",
         {index, expected, describe(value)});
}

bool LoadedMethod::set_tensor(size_t index, const TensorView& tensor) {
  const ValueInfo& wanted = info_.inputs[index];
  const et::EValue& slot = input_slot(index);
  if (!fits(tensor, wanted) || !slot.isTensor()) return false;
  const auto& target = slot.toTensor();
  if (wanted.dynamic) {
    executorch::aten::SizesType sizes[kMaxRank];
    std::copy_n(tensor.shape, tensor.rank, sizes);
    if (et::resize_tensor(target, executorch::aten::ArrayRef<executorch::aten::SizesType>(
                                      sizes, tensor.rank)) != et::Error::Ok) {
      return false;
    }
  }
  copy_tensor(tensor, target.mutable_data_ptr(),
              unless_row_major(wanted.dim_order.data(), tensor.rank));
  return true;
}

bool LoadedMethod::set_scalar(size_t index, const Value& value) {
  const auto traced = scalar_of(input_slot(index));
  if (!traced || traced->index() != value.index()) return false;
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return *text == std::get<std::string_view>(*traced);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    // ExecuTorch's tolerance lets a float stand for the double that was traced.
    return method_->set_input(et::EValue(*real), index) == et::Error::Ok;
  }
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole == std::get<int64_t>(*traced);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag == std::get<bool>(*traced);
  return true;
}

Value LoadedMethod::traced_input(size_t index) {
  return scalar_of(input_slot(index)).value_or(Value());
}

Value LoadedMethod::output(size_t index) {
  const et::EValue& value = method_->get_output(index);
  if (value.isTensor() && static_cast<size_t>(value.toTensor().dim()) <= kMaxRank) {
    const auto& tensor = value.toTensor();
    const size_t rank = tensor.dim();
    int64_t* shape = output_shapes_[index].data();
    std::copy_n(tensor.sizes().data(), rank, shape);
    const TensorView view{static_cast<DType>(tensor.scalar_type()),
                          rank,
                          shape,
                          unless_row_major(tensor.dim_order().data(), rank),
                          tensor.const_data_ptr(),
                          tensor.nbytes()};
    if (view.data || view.nbytes == 0) return view;
  } else if (const auto scalar = scalar_of(value)) {
    return *scalar;
  }
  throw Error(ErrorCode::kNotSupported,
              format("Output %zu of '%s' in '%s' is a list or has no data. Export the model so "
                     "that it returns tensors and scalars.",
                     index, info_.name.c_str(), program_.name().c_str()));
}

void LoadedMethod::refuse(const std::string& problem, InputMismatch mismatch) {
  profile_.refused(et::Error::InvalidArgument);
  const std::string message =
      format("Cannot run '%s' of '%s': %sinput %zu must be %s, but is %s.", info_.name.c_str(),
             program_.name().c_str(), problem.c_str(), mismatch.index, mismatch.expected.c_str(),
             mismatch.actual.c_str());
  throw Error(ErrorCode::kInvalidArgument, message, {}, std::move(mismatch));
}

void LoadedMethod::explain_failed_run(et::Error error, const LogMark& mark) const {
  throw Error(static_cast<ErrorCode>(error),
              format("The method '%s' of '%s' failed while it ran. Check the values and shapes of "
                     "its inputs.",
                     info_.name.c_str(), program_.name().c_str()),
              mark.reason());
}

}  // namespace etprof::internal
