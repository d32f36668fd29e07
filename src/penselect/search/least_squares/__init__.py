"""The search for subsets by least squares (Baraud, Giraud and Huet), and the lasso path."""
