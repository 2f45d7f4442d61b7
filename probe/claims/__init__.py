"""The claims of a writer: finding them in drafts and ledgers, and judging them."""
