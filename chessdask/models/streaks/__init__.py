"""What earlier results say about the next one: history covariates, and the nulls that they are judged against."""
