"""Finding the records that a request names, among those that its caller may see."""
