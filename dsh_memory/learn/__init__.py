"""From a turn to a note: capture, the queue, distillation and admission."""
