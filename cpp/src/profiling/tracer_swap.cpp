// "Off" must be a null tracer, since even one that does nothing slows small operators by a tenth.
// But Method takes its tracer at load and has no setter, and a reload would lose its state.
//
// The standard lets an explicit instantiation name a private member ([temp.spec]), which is how
// this reaches Method::event_tracer_. If ExecuTorch renames it, this file stops compiling.
#include "profiling/tracer_swap.h"

namespace etprof::internal {

using TracerMember = executorch::runtime::EventTracer* executorch::runtime::Method::*;

TracerMember tracer_member();

template <TracerMember kMember>
struct ExposeTracer {
  friend TracerMember tracer_member() { return kMember; }
};
template struct ExposeTracer<&executorch::runtime::Method::event_tracer_>;

void set_tracer(executorch::runtime::Method& method, executorch::runtime::EventTracer* tracer) {
  method.*tracer_member() = tracer;
}

}  // namespace etprof::internal
