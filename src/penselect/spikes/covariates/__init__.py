"""What the animal was doing: series and trials on their own clocks, as levels for each bin of a raster."""
