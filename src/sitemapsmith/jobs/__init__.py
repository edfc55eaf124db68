"""The library's jobs, which join the other layers. The command is a thin front on these."""
