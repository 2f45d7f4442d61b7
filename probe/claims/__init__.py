"""`cite` and `check`: the claims in a writer's drafts and ledgers."""
