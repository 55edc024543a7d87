"""Choose NICs by the rules of a traits file, in the format of Ironic's."""
