"""The exact penalty path and the rules that calibrate a penalty on it."""
