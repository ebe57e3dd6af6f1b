"""From the bytes of a PGN source to Arrow batches of games."""
