"""The types that every layer shares. No I/O and no bulk engine."""
