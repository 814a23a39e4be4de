"""Everything that decodes or encodes video."""
