#include "invocation.h"

#include <cstring>
#include <fstream>
#include <stdexcept>

#include "base/atomic_file.h"

namespace etprof::job {
namespace {

template <typename To, typename From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace

Invocation::Invocation(const Step& step, const std::unique_ptr<Model>& model, std::string& running)
    : name_(step.text("name")), method_(step.text("method")), model_(model), running_(running) {
  std::ifstream tensors(step.text("tensors"), std::ios::binary);
  for (const std::string& text : step.list("values")) {
    const size_t space = text.find(' ');
    const std::string kind = text.substr(0, space), rest = text.substr(space + 1);
    Held& input = inputs_.emplace_back();
    if (kind == "tensor") {
      const std::vector<int64_t> numbers = to_numbers(rest);
      const auto dtype = static_cast<DType>(numbers.at(0));
      input.shape.assign(numbers.begin() + 1, numbers.end());
      size_t size = element_size(dtype);
      for (const int64_t length : input.shape) size *= length;
      input.bytes.resize(size);
      if (!tensors.read(input.bytes.data(), size)) {
        throw std::runtime_error("Cannot read the inputs from " + step.text("tensors") + ".");
      }
      input.value = TensorView{dtype,   input.shape.size(), input.shape.data(),
                               nullptr, input.bytes.data(), size};
    } else if (kind == "string") {
      input.value = std::string_view(input.bytes = rest);
    } else if (kind == "double") {
      input.value = same_bits<double>(int64_t{std::stoll(rest)});
    } else if (kind == "int") {
      input.value = int64_t{std::stoll(rest)};
    } else if (kind == "bool") {
      input.value = rest != "0";
    }
  }
}

// It times what a call from Java does: inputs are copied in, and outputs are copied out.
int64_t Invocation::time_one_run() {
  running_ = name_;
  const int64_t start = now_ns();
  {
    Call call(*model_, model_->method_index(method_), inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) call.set_input(i, inputs_[i].value);
    call.run();
    outputs_.resize(call.output_count());
    for (size_t i = 0; i < outputs_.size(); ++i) {
      Held& output = outputs_[i];
      output.value = call.output(i);
      if (const auto* tensor = std::get_if<TensorView>(&output.value)) {
        output.shape.assign(tensor->shape, tensor->shape + tensor->rank);
        output.bytes.resize(tensor->nbytes);
        copy_tensor(*tensor, output.bytes.data());
      }
    }
  }
  last_run_ns_ = now_ns() - start;
  running_.clear();
  return last_run_ns_;
}

TensorView Invocation::first_output() const {
  const Held& output = outputs_.at(0);
  const DType dtype = std::get<TensorView>(output.value).dtype;
  return {dtype,   output.shape.size(), output.shape.data(),
          nullptr, output.bytes.data(), output.bytes.size()};
}

void Invocation::put_outputs(Reply& reply) const {
  std::string bytes;
  for (const Held& output : outputs_) {
    std::string text = "none";
    if (const auto* tensor = std::get_if<TensorView>(&output.value)) {
      std::vector<int64_t> numbers{static_cast<int64_t>(tensor->dtype)};
      numbers.insert(numbers.end(), output.shape.begin(), output.shape.end());
      text = "tensor " + from_numbers(numbers.data(), numbers.size());
      bytes += output.bytes;
    } else if (const auto* real = std::get_if<double>(&output.value)) {
      text = "double " + std::to_string(same_bits<int64_t>(*real));
    } else if (const auto* whole = std::get_if<int64_t>(&output.value)) {
      text = "int " + std::to_string(*whole);
    } else if (const auto* truth = std::get_if<bool>(&output.value)) {
      text = *truth ? "bool 1" : "bool 0";
    }
    reply.put("values", text);
  }
  internal::write_atomically(reply.file("tensors"), bytes.data(), bytes.size());
}

}  // namespace etprof::job
