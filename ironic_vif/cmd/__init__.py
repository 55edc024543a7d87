"""Commands."""

import gc

# At Python's default of 700, the collector walks what the imports make, and each batch of
# records, many times over while it is still in use. Set here, it holds from the first import.
gc.set_threshold(50_000)
