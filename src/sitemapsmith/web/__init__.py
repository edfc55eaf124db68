"""HTTP with retries, limits and guards; robots.txt; IndexNow."""
