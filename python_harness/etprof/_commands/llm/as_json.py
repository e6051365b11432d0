"""What `etprof llm` found, as JSON. docs/llm.md describes it."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from etprof._analysis.stats import median
from etprof._commands.llm.conversation import ReplyText
from etprof._commands.llm.run import LlmRun, standard_deviation
from etprof._document.report.build import render
from etprof._measure.generation import Generated

VERSION = 1


def as_json(run: LlmRun, replies: Sequence[ReplyText | None]) -> dict[str, object]:
    score, text = run.score, run.plan.text
    scored_text = None
    if score and text:
        scored_text = {
            "path": str(text.path),
            "tokens": score.tokens,
            "windows": score.windows,
            "window_tokens": score.window_tokens,
            "perplexity_interval": score.perplexity_interval,
        }
    return {
        "version": VERSION,
        "model": str(run.model.model),
        "context": run.model.llm.context,
        "device": {"name": run.device, **asdict(run.info)},
        "runtime": run.conditions.runtime,
        "conditions": asdict(run.conditions),
        "perplexity": score and score.perplexity,
        "scored_text": scored_text,
        "results": [_result(*pair) for pair in zip(run.results, replies, strict=True)],
        "trace": run.plan.trace and str(run.plan.trace),
        "report": run.report and json.loads(render(run.report, "json")),
    }


def _result(result: Generated, reply: ReplyText | None) -> dict[str, object]:
    prefill, decode = result.prefill_tokens_per_s, result.decode_tokens_per_s
    return {
        "prompt_tokens": len(result.request.prompt),
        "generated_tokens": len(result.tokens),
        "depth": result.request.depth,
        "threads": result.threads,
        "repeats": len(result.times_ns),
        "ttft_ns": round(median(result.ttft_ns)),
        "prefill_tokens_per_s": median(prefill),
        "prefill_tokens_per_s_stddev": standard_deviation(prefill),
        "decode_tokens_per_s": None if decode is None else median(decode),
        "decode_tokens_per_s_stddev": standard_deviation(decode),
        "start_up_ns": result.start_up_ns,
        "load_ns": result.load_ns,
        "memory": result.memory and asdict(result.memory),
        "tokens": result.tokens,
        "ended": result.has_ended,
        "text": reply and reply.text,
        "text_remark": reply and reply.remark,
    }
