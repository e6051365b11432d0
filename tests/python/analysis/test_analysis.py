import pytest

import etprof
from etprof import schema
from etprof._analysis.stats import Stats
from etprof._analysis.times import rollups
from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.profile import AllocatorUse
from etprof.schema import current
from support.paths import TRACES
from support.traces import (
    block,
    delegate,
    dump_bytes,
    event,
    kernel,
    load,
    op,
    repeated,
    run,
    trace_bytes,
)


def profiles(source):
    return analyse(etprof.read(source))


def profile(source):
    (only,) = profiles(source)
    return only


def self_times(result):
    times = {(row.name, row.instruction_id): row.self_ns for row in result.rows}
    assert sum(times.values()) == result.total_ns
    return times


def reported(name, start, end, **fields):
    return event(None, start, end, delegate_debug_id_str=name, **fields)


def in_a_call(*events):
    """One run of 1,200 ns whose delegate call lasts from 10,100 to 11,100."""
    outer = event("DELEGATE_CALL", 10_100, 11_100), event("Method::execute", 10_000, 11_200)
    return profile(dump_bytes(block(*events, *outer)))


def test_wrappers_keep_only_their_own_time():
    gemm = "Fully Connected (NC, F32) GEMM #1"
    steps = (
        delegate(kernel(gemm, 3000), unexplained=70),
        op("mm", 500, overhead=20),
        delegate(kernel(gemm, 1000)),
    )
    result = profile(trace_bytes(run(*steps, overhead=9)))
    assert self_times(result) == {
        (gemm, 0): 3000,
        ("DELEGATE_CALL", 0): 70,
        ("native_call_mm.out", 1): 500,
        ("OPERATOR_CALL", 1): 20,
        (gemm, 2): 1000,
        ("DELEGATE_CALL", 2): 0,
        ("Method::execute", 0): 9,
    }
    assert result.delegated_ns == 4070
    assert [(g.key, g.self_ns, g.unexplained_ns) for g in rollups.by_partition(result)] == [
        (0, 3070, 70),
        (2, 1000, 0),
    ]
    assert [(g.key, g.self_ns) for g in rollups.by_instruction(result)] == [
        (0, 3070),
        (2, 1000),
        (1, 520),
    ]
    assert [(g.key, g.self_ns) for g in rollups.by_operator(result)] == [
        (("Fully Connected", True), 4000),
        (("mm", False), 500),
        ((rollups.UNEXPLAINED, True), 70),
        ((rollups.FRAMEWORK, False), 29),
    ]


def test_a_groups_percentiles_are_of_its_sum_in_each_run():
    runs = [run(op("add", a), op("add", b)) for a, b in [(10, 90), (90, 10), (100, 100)]]
    result = profile(trace_bytes(*runs))
    assert rollups.by_operator(result)[0].per_run == Stats(3, 400, 100, 100, 180, 200)
    assert result.self_by_run(result.rows[0]).tolist() == [10, 90, 100]


def test_a_loop_counts_each_pass():
    result = profile(trace_bytes(run(*(op("add", ns, instruction=0) for ns in (10, 20, 60)))))
    assert result.rows[0].time == Stats(3, 90, 10, 20, 52, 60)
    assert result.self_by_run(result.rows[0]).tolist() == [90]


def test_many_runs_add_up_like_a_few():
    data = (TRACES / "runtime/encoder_xnnpack.etdump").read_bytes()
    few, many = profile(data), profile(repeated(data, 25))
    assert self_times(many) == {key: 25 * ns for key, ns in self_times(few).items()}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("qnn_like", [("us", 3100), ("count", 4), ("bytes", 1048576), ("cycles", 5400000)]),
        ("vulkan_like", [("gpu_ns", 1_200_000)]),
        ("integer_ids", [("ticks", 400), ("ticks", 496)]),
    ],
)
def test_a_backends_own_units_are_never_summed_as_nanoseconds(name, values):
    result = profile(TRACES / "backends" / f"{name}.etdump")
    assert self_times(result) == {("DELEGATE_CALL", 0): 8_000_000, ("Method::execute", -1): 4000}
    assert [(value.unit, value.stats.p50) for value in result.values] == values


def test_values_that_happen_to_fall_within_the_call_are_still_values():
    result = in_a_call(
        reported("conv:OpId_3", 0, 10_500),
        reported('{"kernel_name": "conv2d"}', 10_200, 10_300),
        reported("x:conv", 10_200, 10_300, delegate_debug_metadata=b'{"estimatedCost": 0.5}'),
    )
    assert [value.unit for value in result.values] == ["ticks", "gpu_ns", "estimated_ns"]
    assert self_times(result)["DELEGATE_CALL", 0] == 1000


def test_counters_too_large_for_64_bits_add_up_exactly():
    result = in_a_call(*[reported("all (bytes)", 0, 2**64 - 1)] * 2)
    assert result.values[0].stats.total == 2**65 - 2


def test_nested_phases_and_numbered_events_on_the_runtimes_clock_count():
    result = in_a_call(
        reported("ETVK_EXECUTE", 10_150, 11_050),
        reported("ETVK_COPY_INPUTS", 10_200, 10_300),
        event(None, 10_400, 10_450, delegate_debug_id_int=0),
    )
    assert self_times(result) == {
        ("ETVK_EXECUTE", 0): 750,
        ("ETVK_COPY_INPUTS", 0): 100,
        ("0", 0): 50,
        ("DELEGATE_CALL", 0): 100,
        ("Method::execute", 0): 200,
    }


def test_kernels_that_run_past_their_call_take_no_time_from_others():
    result = in_a_call(
        reported("Add (ND) #1", 10_150, 11_150), reported("Add (ND) #2", 11_150, 12_150)
    )
    assert list(self_times(result).values()) == [950, 0, 50, 200]
    assert [row.time.total for row in result.rows[:2]] == [1000, 1000]


def test_an_ethos_u_trace_counts_cycles_across_a_wrap():
    top = 2**32
    result = profile(
        dump_bytes(
            block(
                event("+EthosUBackend::execute()NPU", 10, 60),
                event("EthosUBackend::execute()", top - 20, 80),
                event("DELEGATE_CALL", top - 50, 90),
                event("Method::execute", top - 100, 100, chain_index=-1),
            )
        )
    )
    assert result.time_unit == "cycles"
    assert list(self_times(result).values()) == [50, 50, 40, 60]
    assert result.delegated_ns == 140


def test_loads_first_runs_and_failed_runs_are_told_apart():
    add = op("add", 100)
    result = profile(
        trace_bytes(
            load(5000),
            run(add),
            run(add, error=18),
            run(add),
            load(9, error=1),
            load(7000),
            run(add),
        )
    )
    assert result.load_ns == [5000, 7000]
    assert result.runs.first.tolist() == [True, False, False, True]
    assert result.runs.steady.tolist() == [False, False, True, False]
    assert (result.failed_runs, result.total_ns) == (1, 400)
    assert not profile(trace_bytes(run(add, sequence=42))).runs.first.any()


def test_a_run_that_broke_off_is_counted_and_left_out():
    good = block(event("OPERATOR_CALL", 2, 5), event("Method::execute", 1, 6))
    left_open = block(event("OPERATOR_CALL", 8, 9), event("Method::execute", 7, 0))
    result = profile(dump_bytes(good, block(event("OPERATOR_CALL", 8, 9)), block(), left_open))
    assert (len(result.runs), result.failed_runs, result.loads) == (1, 3, [])
    assert self_times(result) == {("OPERATOR_CALL", 0): 3, ("Method::execute", 0): 2}


def test_models_methods_and_thread_counts_are_never_mixed():
    kinds = [
        {},
        {"model": "b.pte"},
        {"fingerprint": "f" * 16},
        {"method": "encode"},
        {"threads": 4},
    ]
    runs = [run(op("add", 10 * n), **facts) for n, facts in enumerate(kinds, 1)]
    results = profiles(trace_bytes(load(7, method="encode"), *runs, *runs))
    assert [(p.total_ns, p.load_ns) for p in results] == [
        (80, [7]),
        (20, []),
        (40, []),
        (60, []),
        (100, []),
    ]


def test_without_a_trailer_models_are_told_apart_by_their_operators():
    models = [
        run(op("add", 1)),
        run(op("mul", 10)),
        run(op("add", 50), op("mul", 50)),
        run(delegate(kernel("Add (ND) #1", 1000))),
        run(delegate(kernel("Softmax (NC, F32) #1", 2000))),
    ]
    results = profiles(trace_bytes(*models, load(7), *models[1:], trailer=False))
    assert [(p.total_ns, p.load_ns) for p in results] == [
        (1, []),
        (20, [7]),
        (200, []),
        (2000, []),
        (4000, []),
    ]


def test_without_a_trailer_branches_of_one_model_stay_together():
    def taking(name, instruction):
        return block(
            event("JF_CALL", 2, 3),
            event(f"native_call_{name}.out", 4, 5, instruction),
            event("Method::execute", 1, 6),
        )

    results = profiles(dump_bytes(taking("sin", 1), taking("cos", 3), taking("tan", 3)))
    assert [len(result.runs) for result in results] == [2, 1]


def test_runs_of_two_threads_may_overlap():
    runs = [run(op("add", 1000), thread=n, start=100 * n, overhead=10) for n in (1, 2)]
    assert list(self_times(profile(trace_bytes(*runs))).values()) == [2000, 0, 20]


def test_a_legacy_block_may_hold_a_load_and_many_runs_with_parents_first():
    spans = [
        ("Program::load_method", 0, 10, 90),
        ("allocate", 0, 20, 30),
        ("Method::execute", 0, 100, 200),
        ("OPERATOR_CALL", 1, 110, 200),
        ("Method::execute", 0, 300, 350),
        ("OPERATOR_CALL", 1, 300, 320),
    ]
    stored = schema.ProfileBlock("default", [], [schema.ProfileEvent(*s) for s in spans], [])
    result = profile(schema.serialize(schema.ETDump(0, [schema.RunData([], [stored])])))
    assert result.runs.duration_ns.tolist() == [100, 50]
    assert self_times(result) == {("Method::execute", 0): 40, ("OPERATOR_CALL", 1): 110}
    assert (result.load_ns, [step.name for step in result.loads]) == (
        [80],
        ["Program::load_method", "allocate"],
    )


def test_memory_is_summed_by_the_allocators_name():
    def allocating(names, *sizes):
        events = [current.Event(allocation_event=current.AllocationEvent(*s)) for s in sizes]
        return current.RunData("Default", -1, list(map(current.Allocator, names)), events)

    data = dump_bytes(
        allocating(["planned", "temp"], (1, 100), (2, 5), (1, 50)),
        allocating(["temp", "planned"], (2, 120), (9, 1)),
    )
    assert profile(data).memory == [
        AllocatorUse("planned", 3, 270, largest_bytes=120, peak_run_bytes=150),
        AllocatorUse("temp", 1, 5, 5, 5),
        AllocatorUse("allocator 9", 1, 1, 1, 1),
    ]
