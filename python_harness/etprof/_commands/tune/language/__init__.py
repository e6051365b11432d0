"""`etprof tune --text`: from a language model's name to a .pte whose quality is measured."""
