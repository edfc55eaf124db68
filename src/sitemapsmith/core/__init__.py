"""The vocabulary that every layer shares. No I/O and no bulk engine."""
