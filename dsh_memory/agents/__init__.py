"""Memory in Claude Code and Codex: their hooks, the tools over MCP, and the plugin that both install."""
