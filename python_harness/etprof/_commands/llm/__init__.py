"""`etprof llm`: a language model's rates, and where its steps spend their time."""
