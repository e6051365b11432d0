"""The code that runs in the user's PyTorch environment, where etprof's dependencies may be absent.

The rest of etprof never imports it: `etprof.rewrites` offers it to users, and `_tune` talks to
`etprof._worker` in another process.
"""
