"""`etprof profile`: one model on one device, alone or in a sweep."""
