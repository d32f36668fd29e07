"""The search for subsets by the deviance of a generalized linear model."""
