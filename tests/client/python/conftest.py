"""The scenarios load libkiln, so only an interpreter of their own may import them."""

collect_ignore = ["scenarios"]
