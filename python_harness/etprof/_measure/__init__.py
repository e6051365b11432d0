"""Running models on a device: workloads, jobs, and timing two models in turns."""
