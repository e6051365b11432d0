"""`fleet --by`: which group is slowest, and why."""
