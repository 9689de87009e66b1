"""The built-in features, registered through the `dsh_memory` entry point group like any other plugin."""
