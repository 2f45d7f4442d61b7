"""Source tree + fact -> reading, with no network, no disk, and nothing run: docs/locator.md."""
