"""All that runs in the user's PyTorch environment, and the link to that process.

The rest of etprof imports only `link`, `reference`, `facts`, `recipe` and `export_file`, which need
no PyTorch. The other modules run in `worker`'s process, where etprof's dependencies may be
absent.
"""
