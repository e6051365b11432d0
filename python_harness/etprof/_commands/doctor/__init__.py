"""`etprof doctor`: which tools this computer has."""
