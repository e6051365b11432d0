"""What both of `fleet`'s answers ask of an export: its processes, slices and operators."""
