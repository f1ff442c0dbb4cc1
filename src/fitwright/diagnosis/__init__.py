"""Where and why a model falls short, and how far its answers can be trusted."""
