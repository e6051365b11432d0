version: 1
tests:
  - model: ../../models/add.pte
    inputs: ../../models/add.npz
    expected: ../../models/add.npz
    min_sqnr: 25
    min_cosine: 0.99
    max_error: 0.5
    min_top1: 90
    min_top5: 99
    budget_ms: 30
    budget_p90_ms: 40
    budget_load_ms: 200
    budget_memory_mib: 150
    budget_size_mib: 50
    devices:
      Pixel 6*: {budget_ms: 80}
  - model: ../../models/llama_plain.pte
    llm: {prompt_tokens: 8, generated_tokens: 4, depth: 2}
    budget_ttft_ms: 500
    min_prefill_tokens_per_s: 100
    min_decode_tokens_per_s: 20
    baseline: ../../models/llama_plain.pte
    fail_unclear: true
