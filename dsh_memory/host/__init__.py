"""Everything that knows about DeepSeek Harness: sidecar, model access, installer and doctor."""
