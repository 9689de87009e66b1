"""Claude Code and Codex: their transcripts, their hooks, and the plugin that both install."""
