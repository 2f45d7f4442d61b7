"""What the GitHub Action and the scheduled workflow do, kept out of YAML so that it is tested."""
