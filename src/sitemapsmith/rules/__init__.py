"""The rules that only a check applies, its report, and the catalogue of all rules."""
