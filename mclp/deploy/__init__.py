"""A fitted model in production: the model file, and scoring files with it."""
