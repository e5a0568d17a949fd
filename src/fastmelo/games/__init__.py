"""The `Games` type, and names, results and times made canonical."""
