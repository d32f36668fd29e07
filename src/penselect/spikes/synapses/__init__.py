"""Synapses from correlograms: a fast kernel after each spike, against a slow baseline that the recording itself shows."""
