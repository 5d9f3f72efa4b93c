"""The state that widgets observe, and the threads behind it."""
