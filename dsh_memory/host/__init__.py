"""Everything that knows about DeepSeek Harness: sidecar, model access, panel routes and installer."""
