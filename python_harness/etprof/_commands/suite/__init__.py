"""`etprof run-device-tests`: a suite of models, each with its checks and budgets."""
