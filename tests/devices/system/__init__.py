"""Stand-ins for Android's commands. They run on the device, with the standard library alone."""
