"""The library's jobs. The command is a thin front on these."""
