"""Training the predictors of timing and F0."""
