"""Finding which pages are translations of each other, by what they hold."""
