"""Dependence between rows: serial order, clusters, design effects and sampling units."""
