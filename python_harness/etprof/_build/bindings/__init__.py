"""The generator: from the YAML in schemas/ to the Java, C++ and keep rules that share it."""
