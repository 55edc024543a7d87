"""Records, states and errors. This layer imports nothing else of ours."""
