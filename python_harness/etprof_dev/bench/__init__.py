"""The benchmarks behind `etprof bench`. Each measuring module has `measure(settings)`."""
