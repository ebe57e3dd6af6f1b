"""Synthetic games with effects of known size, made in batches that depend only on the plan and their own number."""
