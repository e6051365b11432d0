"""`etprof tune`: the search for a faster model that is still right."""
